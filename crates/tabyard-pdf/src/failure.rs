//! Why a PDF was not read. No failure carries anything from the PDF.

use tabyard_core::{Error, ErrorCode};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    Damaged,
    Password,
    NoText,
    /// The PDF has more than this many of the named thing.
    Limit(usize, &'static str),
    Timeout,
}

impl From<lopdf::Error> for Failure {
    fn from(_: lopdf::Error) -> Self {
        Self::Damaged
    }
}

impl Failure {
    /// A `From` would keep the compiler from inferring the error type of a `?` in every crate that links this one.
    pub(crate) fn into_error(self) -> Error {
        const SCREENSHOT: &str = "Take a screenshot of it in the browser, or use OCR";
        match self {
            Self::Damaged => Error::invalid("The file is damaged or is not a PDF", "Download it again"),
            Self::Password => Error::new(
                ErrorCode::Unsupported,
                "The PDF is encrypted and needs a password",
                "Ask the user for a copy without one",
            ),
            Self::NoText => Error::new(
                ErrorCode::Unsupported,
                "The PDF has no readable text, so it is probably scanned",
                SCREENSHOT,
            ),
            Self::Limit(most, what) => {
                Error::new(ErrorCode::QuotaExceeded, format!("The PDF is past the limit of {most} {what}"), SCREENSHOT)
            }
            Self::Timeout => {
                Error::new(ErrorCode::Timeout, "The PDF was not read in time", "Try again with a longer timeout")
            }
        }
    }
}
