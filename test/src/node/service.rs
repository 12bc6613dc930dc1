//! One port of a Service, forwarded to a random ready Pod for each connection.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub(super) struct Forwarder(Arc<Mutex<Vec<String>>>);

impl Forwarder {
    pub(super) fn start(address: &str) -> Self {
        let (listener, backends) = (TcpListener::bind(address).unwrap(), Arc::new(Mutex::new(Vec::<String>::new())));
        let shared = backends.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let backend = fastrand::choice(shared.lock().unwrap().iter()).cloned();
                if let Some(Ok(server)) = backend.map(TcpStream::connect) {
                    pipe(client.try_clone().unwrap(), server.try_clone().unwrap());
                    pipe(server, client);
                }
            }
        });
        Self(backends)
    }

    pub(super) fn set(&self, backends: Vec<String>) {
        *self.0.lock().unwrap() = backends;
    }
}

pub(crate) fn pipe(mut from: TcpStream, mut to: TcpStream) {
    _ = to.set_nodelay(true);
    thread::spawn(move || {
        _ = io::copy(&mut from, &mut to);
        _ = to.shutdown(Shutdown::Write);
    });
}
