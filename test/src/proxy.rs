//! A plain HTTP front for a real API server, which can refuse chosen requests. It does not carry watches.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use serde_json::json;

use crate::api::Api;

/// Gives its URL. `refuse` sees each method and path in turn, and may name a status to answer with.
pub fn start(api: &Api, mut refuse: impl FnMut(&str, &str) -> Option<u16> + Send + 'static) -> String {
    let (api, listener) = (api.clone(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = forward(&api, &client, &mut refuse)));
    url
}

fn forward(api: &Api, mut client: &TcpStream, refuse: &mut impl FnMut(&str, &str) -> Option<u16>) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let [method, path, _] = header("").split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let (code, answer) = match refuse(method, path) {
        Some(code) => (code, json!({"kind": "Status", "status": "Failure", "code": code, "message": "cut off"})),
        None => {
            let reply = api.send_as(header("content-type: "), method, path, body);
            (reply.code, reply.body)
        }
    };
    let answer = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
    write!(client, "HTTP/1.1 {code} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{answer}", answer.len())
}
