//! The least that a thread per connection can cost: `floor ADDRESS REPLY_FILE` reads each request
//! to its end, and writes that reply.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::{env, fs, thread};

fn serve(mut stream: &TcpStream, response: &[u8]) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::with_capacity(64 << 10, stream);
    let (mut line, mut length) = (String::new(), 0);
    while reader.read_line(&mut line)? > 0 {
        if let Some(value) = line.strip_prefix("Content-Length:") {
            length = value.trim().parse().map_err(io::Error::other)?;
        } else if line == "\r\n" {
            io::copy(&mut (&mut reader).take(length), &mut io::sink())?;
            stream.write_all(response)?;
        }
        line.clear();
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let [_, address, file] = &env::args().collect::<Vec<_>>()[..] else {
        panic!("an address and a file")
    };
    let reply = fs::read_to_string(file)?;
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}",
        reply.len()
    );
    let response: &str = format!("{head}\r\n\r\n{reply}").leak();
    for stream in TcpListener::bind(address)?.incoming().flatten() {
        thread::spawn(move || serve(&stream, response.as_bytes()));
    }
    Ok(())
}
