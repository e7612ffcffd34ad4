//! A connection between processes of one user on one machine: a socket, or a named pipe.
//! Its address is a path in a temporary folder of its own, which only that user can enter.

pub use crate::sys::channel::{Listener, Stream, connect, pair};

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;

    #[test]
    fn many_connect_at_once_and_read_what_was_sent_before_the_end() {
        let folder = tempfile::tempdir().unwrap();
        let address = folder.path().join("socket");
        assert!(connect(&address).is_err());
        let mut listener = Listener::bind(&address).unwrap();
        std::thread::scope(|scope| {
            for number in 0..8 {
                let address = &address;
                scope.spawn(move || {
                    let (mut stream, mut reply) = (connect(address).unwrap(), Vec::new());
                    stream.write_all(&[number]).unwrap();
                    stream.read_to_end(&mut reply).unwrap();
                    assert!(reply == vec![number; 300_000]);
                });
            }
            for _ in 0..8 {
                let (mut stream, mut request) = (listener.accept().unwrap(), [0]);
                stream.read_exact(&mut request).unwrap();
                stream.write_all(&request.repeat(300_000)).unwrap();
            }
        });
    }

    #[test]
    #[cfg_attr(windows, ignore = "Wine does not heed FILE_FLAG_FIRST_PIPE_INSTANCE")]
    fn an_address_has_one_listener() {
        let folder = tempfile::tempdir().unwrap();
        let address = folder.path().join("socket");
        let _first = Listener::bind(&address).unwrap();
        assert!(Listener::bind(&address).is_err());
    }

    #[test]
    fn one_end_of_a_pair_sees_the_other_close() {
        let (mut near, far) = pair().unwrap();
        near.write_all(b"last words").unwrap();
        drop(near);
        assert_eq!(std::io::read_to_string(far).unwrap(), "last words");
    }
}
