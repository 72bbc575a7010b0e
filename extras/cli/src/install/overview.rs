//! `install` with no host: which hosts are on this machine, and where the server is registered.

use clap::ValueEnum;
use clap::builder::styling::Style;

use super::host::Host;
use super::own_entries;
use crate::failure::Failure;
use crate::launch::{Launch, program_name};
use crate::screen::{FAINT, NAME, Screen, cell, table};

pub(super) fn show(screen: &Screen) -> Result<(), Failure> {
    let (launch, mut rows) = (Launch::of_this_program()?, Vec::new());
    for host in Host::value_variants() {
        let mut states = Vec::new();
        for place in [host.places(false), host.places(true)].concat() {
            let path = place.path.display();
            match place.read().map(|servers| own_entries(&*servers, &launch)) {
                Some(names) => states
                    .extend(names.iter().map(|name| format!("registered as `{name}` in {path}"))),
                None => states.push(format!("{path} cannot be read")),
            }
        }
        let (state, style) = match &*states {
            [] if host.is_on_this_machine() => ("found, not registered".to_owned(), Style::new()),
            [] => ("not found".to_owned(), FAINT),
            all => (all.join("; "), Style::new()),
        };
        let name = host.to_possible_value().map(|own| cell(own.get_name(), NAME));
        rows.push(vec![name.unwrap_or_default(), cell(&state, style)]);
    }
    let advice =
        format!("To register `{}` with one, add its name after `install`.", program_name());
    screen.print(&format!("{}\n{}", table(rows), cell(&advice, FAINT)))
}
