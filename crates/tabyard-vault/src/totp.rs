//! One-time codes, as in RFC 6238.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tabyard_core::{Error, Result, Secret};
use totp_rs::{Algorithm, Builder, Totp};
use url::Url;

/// A code with less time left could lapse before the site has it.
const LEAST_VALIDITY: Duration = Duration::from_secs(3);
const SHORTEST_KEY_BYTES: usize = 10;

pub(crate) struct Generator(Totp);

impl Generator {
    /// Takes an `otpauth:` address, or the key as sites show it: in any letter case, and in groups.
    pub(crate) fn read(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| {
            let hint = "Give the Base32 key that the site shows beside its QR code, or an otpauth://totp/ address";
            Error::invalid("The key for one-time codes cannot be read", hint)
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let address = Url::parse(text).ok();
        if address.as_ref().is_some_and(|url| url.scheme() != "otpauth" || url.host_str() != Some("totp")) {
            return None;
        }
        let option = |name: &str, default: &str| {
            let given = address.iter().flat_map(Url::query_pairs).find(|(key, _)| key.eq_ignore_ascii_case(name));
            given.map_or(default.into(), |(_, value)| value).to_uppercase()
        };
        let key = totp_rs::Secret::try_from_base32(option("secret", text).replace([' ', '-', '='], "")).ok()?;
        let (digits, period) = (option("digits", "6").parse().ok()?, option("period", "30").parse().ok()?);
        let algorithm = Algorithm::try_from(option("algorithm", "SHA1")).ok()?;
        // Many sites' keys are shorter than the RFC asks, so the library's own check is too strict.
        let is_usable =
            key.as_bytes().len() >= SHORTEST_KEY_BYTES && (6..=8).contains(&digits) && (5..=3600).contains(&period);
        let builder = Builder::new().with_algorithm(algorithm).with_digits(digits).with_step_duration(period);
        is_usable.then(|| Self(builder.with_secret(key).build_noncompliant()))
    }

    /// Waits for the next code if this one is about to lapse.
    pub(crate) async fn current(&self) -> Secret {
        let (wait, code) = self.usable_at(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default());
        tokio::time::sleep(wait).await;
        code
    }

    fn usable_at(&self, now: Duration) -> (Duration, Secret) {
        let left = Duration::from_secs(self.0.next_step(now.as_secs())) - now;
        let wait = if left < LEAST_VALIDITY { left } else { Duration::ZERO };
        (wait, self.0.generate((now + wait).as_secs()).to_string().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Appendix B.
    #[test]
    fn codes_match_the_vectors_of_rfc_6238() {
        let generators = [("SHA1", 20), ("SHA256", 32), ("sha512", 64)].map(|(algorithm, length)| {
            let key = totp_rs::Secret::from(b"1234567890".repeat(7)[..length].to_vec()).to_base32();
            Generator::read(&format!("otpauth://totp/a:b?secret={key}&algorithm={algorithm}&digits=8&issuer=c"))
                .unwrap()
        });
        for (time, codes) in [
            (59, ["94287082", "46119246", "90693936"]),
            (1_111_111_109, ["07081804", "68084774", "25091201"]),
            (1_111_111_111, ["14050471", "67062674", "99943326"]),
            (1_234_567_890, ["89005924", "91819424", "93441116"]),
            (2_000_000_000, ["69279037", "90698825", "38618901"]),
            (20_000_000_000, ["65353130", "77737706", "47863826"]),
        ] {
            assert_eq!(generators.each_ref().map(|generator| generator.0.generate(time).to_string()), codes);
        }
    }

    #[test]
    fn a_key_is_read_as_sites_show_it_and_a_lapsing_code_is_passed_over() {
        let generator = Generator::read("gezd gnbv gy3t qojq gezd gnbv gy3t qojq").unwrap();
        let at = |seconds| generator.usable_at(Duration::from_secs(seconds));
        assert_eq!(at(1_111_111_100), (Duration::ZERO, "081804".into()));
        assert_eq!(at(1_111_111_109), (Duration::from_secs(1), "050471".into()));
        for text in ["123456", "ABCD", "steam://GEZDGNBVGY3TQOJQ", "otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ&period=0"]
        {
            assert!(Generator::read(text).is_err(), "{text}");
        }
    }
}
