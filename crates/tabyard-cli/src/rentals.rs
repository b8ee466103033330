//! `tabyard sessions` and `tabyard sweep`: the browsers that are held at services.

use tabyard::{Config, Registry, Rental, Result, Swept};

/// A line for each rental, with its live view. This is for the operator's terminal only.
pub(crate) async fn list(config: &Config) -> Result<String> {
    let line = |rental: &Rental| {
        let state = if rental.abandoned { "abandoned" } else { "in use" };
        let view = rental.live_view.as_ref().map(|view| format!("  {}", view.expose().escape_debug()));
        format!("{}  session {:?}  {state}{}", name(rental), rental.session, view.unwrap_or_default())
    };
    let rentals = Registry::linked().rentals(config).await?;
    Ok(lines(rentals.iter().map(line), "No browser is rented."))
}

/// A line for each abandoned rental, and whether all of them are released.
pub(crate) async fn sweep(config: &Config) -> Result<(String, bool)> {
    let line = |Swept { rental, failure, .. }: &Swept| match failure {
        None => format!("Released {}.", name(rental)),
        Some(error) => format!("Could not release {}: {error}", name(rental)),
    };
    let swept = Registry::linked().sweep(config).await?;
    Ok((lines(swept.iter().map(line), "No browser is abandoned."), swept.iter().all(|swept| swept.failure.is_none())))
}

/// [`sweep`] for a start, which goes on whatever comes of it.
pub(crate) async fn sweep_quietly(config: &Config) {
    if !sweep(config).await.is_ok_and(|(_, is_done)| is_done) {
        tracing::warn!("A browser that an earlier process rented may still run. Run `tabyard sweep` to see why.");
    }
}

fn name(rental: &Rental) -> String {
    format!("{} {}", rental.provider, rental.id.escape_debug())
}

fn lines(lines: impl Iterator<Item = String>, if_none: &str) -> String {
    lines.reduce(|text, line| format!("{text}\n{line}")).unwrap_or_else(|| if_none.to_owned())
}
