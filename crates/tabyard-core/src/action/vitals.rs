//! How fast and how steady a page has been.

record! {
    /// Reads the Web Vitals of a tab's present page, since it began to load.
    pub struct ReadVitals {}
}

record! {
    /// A page's Web Vitals. Those of its frames are not counted.
    pub struct Vitals {}
    with {
        /// Milliseconds to the first byte of the document.
        first_byte: Option<f64> = None,
        /// Milliseconds to the first paint with content.
        first_paint: Option<f64> = None,
        /// Milliseconds to the largest paint before any input.
        lcp: Option<Measure> = None,
        /// The largest burst of layout shifts, with what has moved most.
        cls: Option<Measure> = None,
        /// Whether the browser measures neither layout shifts nor long tasks.
        lacks_shifts_and_tasks: bool = false,
        /// Milliseconds from an input to the next paint, for the slowest but for one in fifty. The browser keeps only
        /// the first input and those of [`SLOW_INPUT_MS`](Self::SLOW_INPUT_MS) or more.
        inp: Option<Measure> = None,
        /// How many inputs the page has had.
        interactions: u64 = 0,
        /// How many tasks have run for more than 50 ms.
        long_task_count: u64 = 0,
        /// The longest of them, in milliseconds.
        long_tasks: Vec<Measure> = Vec::new(),
        /// The slowest requests, in milliseconds.
        slowest_requests: Vec<Measure> = Vec::new(),
    }
}

impl Vitals {
    /// The browser remembers no quicker input, other than the first.
    pub const SLOW_INPUT_MS: f64 = 104.0;
}

record! {
    /// A figure, and what is to blame for it.
    pub struct Measure {
        /// The figure.
        value: f64,
        /// The element or the address, in the page's words. Untrusted.
        cause: String,
    }
}
