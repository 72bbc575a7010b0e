type Name = String;

/// Greets.
#[litemcp::tool]
fn greet(name: &String, nickname: &Name, times: &Option<u8>) -> String {
    format!("{name} {nickname} {times:?}")
}

fn main() {}
