//! Tools from small descriptions, against an API on loopback that tells what it was sent.

mod dialects;
mod library;
mod program;
mod shop;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use litemcp::prelude::*;
use litemcp::testing::Client;
use openapi::{Api, Description, Selection};

/// A target that ends in a status is answered with that, and one that ends in a name below with that file.
/// Any other gets its request as JSON.
fn answer(mut stream: &TcpStream) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = Vec::new();
    reader.take(length.unwrap_or(0)).read_to_end(&mut body).unwrap();
    let request = head[0].trim_end_matches(" HTTP/1.1");
    let body: String = body.into_iter().map(char::from).collect();
    let echo = json!({"request": request, "headers": head[1..], "body": body}).to_string();
    let last = request.rsplit('/').next().unwrap();
    let (media_type, reply): (_, &[u8]) = match last {
        "a.png" => ("image/png", b"\x89PNG"),
        "a.pdf" => ("application/pdf", b"%PDF"),
        "long.json" => ("application/json", br#"[1234567890123456789,"1234567890123456789"]"#),
        "exact.json" => {
            ("application/json", br#"["\\","\"123456789012345678901",0.30000000000000004]"#)
        }
        "page.json" => ("application/json", b"[1]"),
        "version.txt" => ("text/plain", b"1.10"),
        "latin.xml" => ("application/xml; charset=\"ISO-8859-1\"", b"<a>\xe9</a>"),
        _ => ("application/json", echo.as_bytes()),
    };
    let status: u16 = last.parse().unwrap_or(200);
    let links = match last {
        "302" | "303" => "Location: /v1/books\r\n",
        "page.json" => "Link: </1>; rel=prev\r\nLink: </3>; rel=next\r\n",
        _ => "",
    };
    let headers = format!("{links}Retry-After: 7\r\nConnection: close");
    write!(stream, "HTTP/1.1 {status} -\r\nContent-Type: {media_type}\r\n{headers}\r\n\r\n")
        .unwrap();
    stream.write_all(reply).unwrap();
}

/// Gives its base URL.
fn mock() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(|stream| answer(&stream.unwrap())));
    url
}

/// Also gives what was left out.
fn start_with(
    file: &Path,
    base_url: Option<String>,
    selection: &Selection,
) -> (Client, Vec<String>) {
    let description = Description::read(&Path::new("tests/it").join(file)).unwrap();
    let api = Api::new(base_url, Some(("Authorization".to_owned(), "Bearer sesame".to_owned())));
    let (tools, left_out) = openapi::tools(&description, &api.unwrap(), selection);
    let named = openapi::named(ServerBuilder::new("", ""), &description);
    let builder = tools.into_iter().fold(named, ServerBuilder::register);
    (Client::new(builder.build().unwrap()), left_out)
}

fn start(file: impl AsRef<Path>) -> (Client, Vec<String>) {
    start_with(file.as_ref(), Some(mock()), &Selection::default())
}

fn saved(description: &Value) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::with_suffix(".json").unwrap();
    write!(file, "{description}").unwrap();
    file
}

fn start_from(description: &Value) -> (Client, Vec<String>) {
    start(saved(description))
}
