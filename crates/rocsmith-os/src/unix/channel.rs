//! A Unix socket, which its folder's mode keeps from other users.

use std::io;
use std::os::unix::net::UnixListener;
use std::path::Path;

pub use std::os::unix::net::UnixStream as Stream;

pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(address: &Path) -> io::Result<Listener> {
        UnixListener::bind(address).map(Listener)
    }

    pub fn accept(&mut self) -> io::Result<Stream> {
        Ok(self.0.accept()?.0)
    }
}

pub fn connect(address: &Path) -> io::Result<Stream> {
    Stream::connect(address)
}

pub fn pair() -> io::Result<(Stream, Stream)> {
    Stream::pair()
}
