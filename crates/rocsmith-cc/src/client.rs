//! A launcher's way to the service: the engine's socket, or a service of its own.

use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_os::channel::{self, Stream};
use serde::de::DeserializeOwned;

use crate::protocol::{self, Claim, Fact, Instructions, Request};
use crate::service::Service;

pub(crate) enum Endpoint {
    Socket(PathBuf),
    Own(Arc<Service>),
}

pub(crate) struct Client {
    endpoint: Endpoint,
    facts: Mutex<Vec<Fact>>,
}

/// Holds what the service granted, until it is dropped or this process dies.
pub(crate) struct Lease {
    pub(crate) connection: Stream,
}

impl Client {
    pub(crate) fn new(endpoint: Endpoint) -> Client {
        Client { endpoint, facts: Mutex::default() }
    }

    fn ask<T: DeserializeOwned>(
        &self,
        request: &Request,
        body: &mut dyn Read,
    ) -> Result<(T, Lease)> {
        let mut stream = match &self.endpoint {
            Endpoint::Socket(path) => channel::connect(path)?,
            Endpoint::Own(service) => {
                let (near, far) = channel::pair()?;
                service.clone().answer_in_background(far);
                near
            }
        };
        protocol::send(&mut stream, request)?;
        std::io::copy(body, &mut stream)?;
        let reply: Result<T, String> = protocol::receive(&mut BufReader::new(&stream))?;
        Ok((reply.map_err(Error::failed)?, Lease { connection: stream }))
    }

    pub(crate) fn hello(&self, source: &str) -> Result<Instructions> {
        Ok(self.ask(&Request::Hello { source: source.into() }, &mut std::io::empty())?.0)
    }

    pub(crate) fn put(&self, name: String, size: u64, mut contents: impl Read) -> Result<()> {
        self.ask::<()>(&Request::Put { name, size }, &mut contents).map(drop)
    }

    pub(crate) fn remote_records(&self, key: String) -> Result<Vec<Vec<u8>>> {
        Ok(self.ask(&Request::RemoteRecords { key }, &mut std::io::empty())?.0)
    }

    pub(crate) fn share(&self, record: String) -> Result<()> {
        self.ask::<()>(&Request::Share { record }, &mut std::io::empty()).map(drop)
    }

    pub(crate) fn fetch(&self, name: String) -> Result<bool> {
        Ok(self.ask(&Request::Fetch { name }, &mut std::io::empty())?.0)
    }

    /// The engine's service outlives this process. One of its own does not.
    pub(crate) fn wait_for_own_uploads(&self) {
        if let Endpoint::Own(service) = &self.endpoint {
            service.wait_for_own_uploads();
        }
    }

    pub(crate) fn admit(&self, memory: Option<u64>, alone: bool) -> Result<Lease> {
        Ok(self.ask::<()>(&Request::Admit { memory, alone }, &mut std::io::empty())?.1)
    }

    pub(crate) fn jobs_if_alone(&self) -> Option<usize> {
        let request = Request::JobsIfAlone { folder: std::env::current_dir().ok()? };
        self.ask(&request, &mut std::io::empty()).ok()?.0
    }

    pub(crate) fn claim(&self, key: String, wait: bool) -> Result<(Claim, Lease)> {
        self.ask(&Request::Claim { key, wait }, &mut std::io::empty())
    }

    /// Keeps a fact for the next [`Self::report`].
    pub(crate) fn note(&self, fact: Fact) {
        self.facts.lock().unwrap_or_else(PoisonError::into_inner).push(fact);
    }

    pub(crate) fn report(&self) {
        let facts = std::mem::take(&mut *self.facts.lock().unwrap_or_else(PoisonError::into_inner));
        // Lost statistics must not fail a compile.
        let _ = self.ask::<()>(&Request::Report(facts), &mut std::io::empty());
    }
}
