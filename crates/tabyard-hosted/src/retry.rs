//! How long to wait before asking again, and when to stop.

use std::time::Duration;

use tokio::time::Instant;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A service that names no wait is asked again after 0.5, 1 and 2 seconds.
const MOST_UNPROMPTED: u32 = 3;
/// A repeat has to be answered before the deadline, too.
const TIME_FOR_A_REPLY: Duration = Duration::from_millis(500);

pub(crate) struct Retries {
    deadline: Instant,
    unprompted: u32,
}

impl Retries {
    pub(crate) fn until(deadline: Instant) -> Self {
        Self { deadline, unprompted: 0 }
    }

    /// The pause before the next try: never shorter than the service `asked` for. `None` to give up.
    pub(crate) fn next(&mut self, asked: Option<Duration>) -> Option<Duration> {
        let pause = match asked {
            Some(asked) => asked.max(FIRST_PAUSE),
            None if self.unprompted == MOST_UNPROMPTED => return None,
            None => {
                self.unprompted += 1;
                FIRST_PAUSE * (1 << (self.unprompted - 1))
            }
        };
        let left = self.deadline.saturating_duration_since(Instant::now() + TIME_FOR_A_REPLY);
        (pause < left).then_some(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_waits_as_asked_within_the_deadline_and_otherwise_backs_off() {
        let mut retries = Retries::until(Instant::now() + Duration::from_secs(600));
        let mut next = |asked: Option<u64>| retries.next(asked.map(Duration::from_secs)).map(|pause| pause.as_millis());
        assert_eq!([Some(7), Some(0), Some(600), Some(u64::MAX)].map(&mut next), [Some(7000), Some(500), None, None]);
        assert_eq!([None; 4].map(next), [Some(500), Some(1000), Some(2000), None]);
    }
}
