//! A service behind a socket or a named pipe, for launchers inside the sandbox.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_os::channel;

use super::Service;

/// Stops listening when dropped.
pub struct Listener {
    socket: PathBuf,
    is_stopped: Arc<AtomicBool>,
}

impl Listener {
    pub fn start(service: Arc<Service>, socket: &Path) -> Result<Listener> {
        let mut listener = channel::Listener::bind(socket)
            .context(format!("cannot listen on {}", socket.display()))?;
        let is_stopped = Arc::new(AtomicBool::new(false));
        let should_stop = is_stopped.clone();
        std::thread::spawn(move || {
            let incoming = std::iter::repeat_with(|| listener.accept());
            for stream in incoming.take_while(|_| !should_stop.load(Ordering::SeqCst)).flatten() {
                service.clone().answer_in_background(stream);
            }
        });
        Ok(Listener { socket: socket.into(), is_stopped })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        // Wakes the thread, which is waiting for a connection.
        let _ = channel::connect(&self.socket);
    }
}
