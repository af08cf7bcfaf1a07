//! One call's threads, deadline and progress.
//!
//! The calling thread works like any other, and between tasks it reports progress. Helper threads
//! belong to the call and start only once there is enough work. So a small call touches no thread,
//! a call never queues behind another, and a forked child inherits no pool that could hang it.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use fearless_simd::Level;
use rand::rngs::{ChaCha8Rng, SysRng};
use rand::{Rng, SeedableRng, TryRng};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory::{self, Ledger};
use super::{Branch, Control};
use crate::error::{OptionError, ensure};
use crate::{Error, Result};

/// The `total` that progress callbacks see.
const PROGRESS_STEPS: u64 = 1_000;
/// Progress is summed in finer units, so that a million small tasks still add up.
const UNITS_PER_STEP: u64 = 1 << 40;
const REPORT_EVERY: Duration = Duration::from_millis(100);
/// The work, in processor cycles, that pays for waking one more thread.
const CYCLES_PER_THREAD: f64 = 400_000.0;
const STAY_AWAKE: Duration = Duration::from_millis(15);
const MOST_THREADS: usize = 512;
/// Steps of a few nanoseconds between two checks. A check costs about ten of them.
pub(crate) const STRETCH: usize = 1 << 16;

struct State<'a> {
    control: &'a Control,
    seed: u64,
    level: Level,
    caller: ThreadId,
    start: Instant,
    workers: OnceLock<usize>,
    /// Locked for the length of a parallel loop, so that loops nested in it run in sequence.
    pool: Mutex<Option<ThreadPool>>,
    alive: Arc<()>,
    ledger: Ledger,
    failed: AtomicBool,
    done: AtomicU64,
    reported_at_millis: AtomicU64,
}

/// A handle on the running call, answering for a share of its progress.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    state: &'a State<'a>,
    share: f64,
    /// Names this part's random streams, apart from every other part's.
    branch: u64,
}

impl<'a> Run<'a> {
    pub fn start<T>(control: &Control, job: impl FnOnce(Run) -> Result<T>) -> Result<T> {
        ensure!(control.workers != Some(0), OptionError::NoWorkers);
        let seed = match control.seed {
            Some(seed) => seed,
            // 53 bits survive a trip through JSON.
            None => SysRng.try_next_u64().map_err(|error| Error::System(error.to_string()))? >> 11,
        };
        let state = State {
            control,
            seed,
            level: control.simd.map_or_else(Level::new, |simd| simd.level),
            caller: thread::current().id(),
            start: Instant::now(),
            workers: OnceLock::new(),
            pool: Mutex::new(None),
            alive: Arc::new(()),
            ledger: Ledger::open()?,
            failed: AtomicBool::new(false),
            done: AtomicU64::new(0),
            reported_at_millis: AtomicU64::new(0),
        };
        let run = Run { state: &state, share: 1.0, branch: 0 };
        let output = job(run)?;
        run.report(PROGRESS_STEPS)?;
        Ok(output)
    }

    pub fn level(self) -> Level {
        self.state.level
    }

    pub fn ledger(self) -> &'a Ledger {
        &self.state.ledger
    }

    pub fn elapsed(self) -> Duration {
        self.state.start.elapsed()
    }

    pub fn seed(self) -> u64 {
        self.state.seed
    }

    /// A handle whose loops advance the progress by this fraction of what this one's would.
    pub fn part(self, fraction: f64) -> Self {
        Self { share: self.share * fraction, ..self }
    }

    /// A handle whose random streams are apart from this one's, and from every other branch's.
    pub fn branch(self, branch: Branch) -> Self {
        Self { branch: self.rng(usize::MAX - branch.number()).next_u64(), ..self }
    }

    /// Random stream number `stream`. Streams go with tasks, never with threads.
    pub fn rng(self, stream: usize) -> ChaCha8Rng {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.state.seed.to_le_bytes());
        key[8..16].copy_from_slice(&self.branch.to_le_bytes());
        let mut rng = ChaCha8Rng::from_seed(key);
        rng.set_stream(stream as u64);
        rng
    }

    /// Fails if the call should stop. Long tasks call this every few milliseconds.
    pub fn check(self) -> Result<()> {
        let State { control, .. } = self.state;
        if self.state.failed.load(Relaxed) || control.cancel.iter().any(|flag| flag.load(Relaxed)) {
            return Err(Error::Cancelled);
        }
        let elapsed = self.state.start.elapsed();
        if let Some(timeout) = control.timeout.filter(|&timeout| elapsed >= timeout) {
            return Err(Error::TimedOut(timeout));
        }
        let reported_at = Duration::from_millis(self.state.reported_at_millis.load(Relaxed));
        if elapsed >= reported_at + REPORT_EVERY && thread::current().id() == self.state.caller {
            self.report((self.state.done.load(Relaxed) / UNITS_PER_STEP).min(PROGRESS_STEPS - 1))?;
            self.state
                .reported_at_millis
                .store(self.state.start.elapsed().as_millis() as u64, Relaxed);
        }
        Ok(())
    }

    /// `0..len` in stretches, with a check between each two.
    pub fn stretches(self, len: usize) -> impl Iterator<Item = Result<Range<usize>>> {
        (0..len).step_by(STRETCH).map(move |start| {
            if start > 0 {
                self.check()?;
            }
            Ok(start..len.min(start + STRETCH))
        })
    }

    /// Checks for a loop whose turns may be too short to check in each.
    pub fn pace(self) -> Pace<'a> {
        Pace { run: self, steps: 0 }
    }

    fn report(self, done: u64) -> Result<()> {
        match &self.state.control.progress {
            Some(report) if report(done, PROGRESS_STEPS).is_break() => {
                self.state.failed.store(true, Relaxed);
                Err(Error::Cancelled)
            }
            _ => Ok(()),
        }
    }

    /// Counts its share of the progress as done, for work that was done elsewhere.
    pub fn finish(self) {
        let units = self.share * (PROGRESS_STEPS * UNITS_PER_STEP) as f64;
        self.state.done.fetch_add(units as u64, Relaxed);
    }

    /// The outputs of tasks `0..count`, which together take about `cycles`.
    pub fn map<T: Send>(
        self,
        count: usize,
        cycles: f64,
        task: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut outputs = memory::with_capacity("the outputs of tasks", count, self)?;
        let keep = |_, output| {
            outputs.push(output);
            Ok(())
        };
        self.fold(count, cycles, || (), |(), index| task(index), keep)?;
        Ok(outputs)
    }

    /// Calls `task(index, chunk)` on each chunk of `size` items.
    pub fn for_chunks<T: Send>(
        self,
        items: &mut [T],
        size: usize,
        cycles: f64,
        task: impl Fn(usize, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        let chunks =
            memory::collect("the list of tasks", items.chunks_mut(size).map(Mutex::new), self)?;
        let own = |index: usize| chunks[index].lock().expect("each chunk is locked once");
        self.map(chunks.len(), cycles, |index| task(index, &mut own(index))).map(drop)
    }

    /// Runs tasks `0..count`, each thread with its own `scratch`, and hands their outputs to
    /// `collect` in order of index, so that sums do not depend on the number of threads.
    pub fn fold<S, T: Send>(
        self,
        count: usize,
        cycles: f64,
        scratch: impl Fn() -> S + Sync,
        task: impl Fn(&mut S, usize) -> Result<T> + Sync,
        mut collect: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let step = (self.share * (PROGRESS_STEPS * UNITS_PER_STEP) as f64 / count as f64) as u64;
        let perform = |scratch: &mut S, index| {
            self.check()?;
            let output = task(scratch, index)?;
            self.state.done.fetch_add(step, Relaxed);
            Ok(output)
        };
        let wanted = self.threads_for(count, cycles) - 1;
        let mut slot = self.state.pool.try_lock().ok().filter(|_| wanted > 0);
        let Some(pool) = slot.as_mut().and_then(|slot| self.enlist(slot, wanted)) else {
            drop(slot);
            let mut scratch = scratch();
            return (0..count).try_for_each(|index| collect(index, perform(&mut scratch, index)?));
        };
        let helpers = wanted.min(pool.current_num_threads());
        self.ledger().set_helpers(helpers);

        let next = AtomicUsize::new(0);
        let claim = || Some(next.fetch_add(1, Relaxed)).filter(|&index| index < count);
        let (sender, receiver) = mpsc::channel();
        let outcome = pool.in_place_scope(|scope| {
            for sender in std::iter::repeat_n(sender, helpers) {
                let (claim, perform, scratch) = (&claim, &perform, &scratch);
                scope.spawn(move |_| {
                    let mut scratch = scratch();
                    while let Some(index) = claim() {
                        if sender.send((index, perform(&mut scratch, index))).is_err() {
                            break;
                        }
                    }
                });
            }
            // Returning drops the receiver, which stops the helpers.
            let receiver = receiver;
            let (mut waiting, mut collected, mut scratch) = (BTreeMap::new(), 0, scratch());
            let mut work = || {
                while collected < count {
                    let (index, output) = match receiver.try_recv().ok().ok_or_else(claim) {
                        Ok(message) => message,
                        Err(Some(index)) => (index, perform(&mut scratch, index)),
                        Err(None) if self.state.start.elapsed() < STAY_AWAKE => {
                            thread::yield_now();
                            continue;
                        }
                        Err(None) => match receiver.recv_timeout(REPORT_EVERY) {
                            Ok(message) => message,
                            Err(RecvTimeoutError::Timeout) => {
                                self.check()?;
                                continue;
                            }
                            // A helper panicked, and the scope passes that on.
                            Err(RecvTimeoutError::Disconnected) => break,
                        },
                    };
                    waiting.insert(index, output?);
                    while let Some(output) = waiting.remove(&collected) {
                        self.check()?;
                        collect(collected, output)?;
                        collected += 1;
                    }
                }
                Ok(())
            };
            work().inspect_err(|_| self.state.failed.store(true, Relaxed))
        });
        self.ledger().set_helpers(0);
        outcome
    }

    /// The call's pool, grown to `wanted` threads if the system allows. No result depends on their
    /// number, so a call that is refused threads goes on without them.
    fn enlist(self, slot: &mut Option<ThreadPool>, wanted: usize) -> Option<&ThreadPool> {
        let present = slot.as_ref().map_or(0, ThreadPool::current_num_threads);
        if present < wanted {
            let count = wanted.min(memory::room_for_helpers());
            if present < count
                && let Some(pool) = self.start_helpers(count)
            {
                *slot = Some(pool);
            }
        }
        slot.as_ref()
    }

    /// Waking a sleeping thread takes as long as a whole loop of a small call. So helpers poll for
    /// work during their first few milliseconds, or until the call ends.
    fn start_helpers(self, count: usize) -> Option<ThreadPool> {
        let pool = ThreadPoolBuilder::new().num_threads(count).build().ok()?;
        let (call, until) = (Arc::downgrade(&self.state.alive), Instant::now() + STAY_AWAKE);
        pool.spawn_broadcast(move |_| {
            while call.strong_count() > 0 && Instant::now() < until {
                rayon::yield_now();
                thread::yield_now();
            }
        });
        Some(pool)
    }

    fn threads_for(self, count: usize, cycles: f64) -> usize {
        let useful = count.min((cycles / CYCLES_PER_THREAD) as usize).min(MOST_THREADS);
        if useful < 2 {
            return 1;
        }
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        let Control { workers, default_workers_bound, .. } = *self.state.control;
        let workers = || workers.unwrap_or_else(|| cores().min(default_workers_bound));
        useful.min(*self.state.workers.get_or_init(workers))
    }
}

/// Counts a loop's steps, and checks once in a [`STRETCH`] of them.
pub(crate) struct Pace<'a> {
    run: Run<'a>,
    steps: usize,
}

impl Pace<'_> {
    #[inline]
    pub fn advance(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps < STRETCH {
            return Ok(());
        }
        self.steps = 0;
        self.run.check()
    }
}
