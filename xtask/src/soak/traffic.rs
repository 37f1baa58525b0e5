//! Clients that run side by side, each at its own pace, and how far each has come.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Error, Result, ensure};

use super::clients::{Client, Tally};
use super::dice::Dice;
use crate::lab::wait_until;

/// The longest pause between a client's exchanges. It sets the load on the host.
const LONGEST_REST_MS: u64 = 1000;

/// When this is dropped, each client ends after its present exchange.
#[derive(Default)]
pub(super) struct Traffic(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Each running client's name, and whether it owes a whole exchange since it was last roused.
    clients: Vec<(String, bool)>,
    rousings: u64,
    tally: Tally,
    failure: Option<Error>,
    is_over: bool,
}

impl Traffic {
    pub(super) fn add(&self, name: String, client: Client, dice: Dice) {
        self.0.lock().clients.push((name.clone(), true));
        let shared = self.0.clone();
        thread::spawn(move || {
            let outcome = shared.run(&name, client, dice);
            let mut state = shared.lock();
            state.clients.retain(|client| client.0 != name);
            state.failure = state.failure.take().or(outcome.err().map(|it| it.context(name)));
        });
    }

    /// Has every client begin an exchange as soon as it can, and try until one has got through.
    pub(super) fn rouse(&self) {
        let mut state = self.0.lock();
        state.rousings += 1;
        state.clients.iter_mut().for_each(|client| client.1 = true);
        self.0.changed.notify_all();
    }

    /// Fails if a client has.
    pub(super) fn check(&self) -> Result<()> {
        self.0.lock().failure.take().map_or(Ok(()), Err)
    }

    /// Names the clients that have got nothing through since they were roused.
    pub(super) fn has_resumed(&self) -> Result<()> {
        let state = self.0.lock();
        let late = state.clients.iter().filter(|client| client.1).map(|client| &*client.0);
        let late: Vec<_> = late.collect();
        ensure!(late.is_empty(), "nothing got through for {}", late.join(", "));
        Ok(())
    }

    /// Waits for the last exchanges.
    pub(super) fn finish(&self) -> Result<Tally> {
        self.end();
        wait_until("the clients to end", || Ok(self.0.lock().clients.is_empty()))?;
        self.check()?;
        Ok(self.0.lock().tally)
    }

    fn end(&self) {
        self.0.lock().is_over = true;
        self.rouse();
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.end();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, name: &str, mut client: Client, mut dice: Dice) -> Result<()> {
        let mut state = self.lock();
        while !state.is_over {
            let (begun, mut tally) = (state.rousings, Tally::default());
            drop(state);
            let is_whole = client.exchange(&mut dice, &mut tally)?;
            let rest = dice.millis(0..LONGEST_REST_MS);

            state = self.lock();
            state.tally += tally;
            if is_whole && state.rousings == begun {
                state.clients.iter_mut().filter(|it| it.0 == name).for_each(|it| it.1 = false);
                self.changed.notify_all();
                let rested =
                    self.changed.wait_timeout_while(state, rest, |it| it.rousings == begun);
                state = rested.unwrap_or_else(PoisonError::into_inner).0;
                // More traffic would bring a late client more restarts, and could hide its stall.
                let must_wait =
                    |it: &mut State| it.rousings == begun && it.clients.iter().any(|it| it.1);
                let waited = self.changed.wait_while(state, must_wait);
                state = waited.unwrap_or_else(PoisonError::into_inner);
            }
        }
        Ok(())
    }
}
