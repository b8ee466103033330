//! Fixed sets of names, and help for whoever misspells one.

/// A closed set of choices that people spell by name.
pub trait Named: Copy + 'static {
    /// Every choice, in declaration order.
    const ALL: &'static [Self];

    /// This choice's name.
    fn name(self) -> &'static str;

    /// Every name, in declaration order.
    fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|choice| choice.name()).collect()
    }

    /// The choice of that name, in any letter case and with `-` for `_`.
    fn from_name(name: &str) -> Option<Self> {
        let plain = |name: &str| name.trim().replace('-', "_");
        let name = plain(name);
        Self::ALL.iter().copied().find(|choice| plain(choice.name()).eq_ignore_ascii_case(&name))
    }
}

/// The known name that `given` most plausibly misspells.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 100;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = given.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&given, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// The next step for an unknown name: the nearest known one if there is one, and the whole list.
pub fn suggest(given: &str, known: &[&str]) -> String {
    let choices = known.join(", ");
    match nearest(given, known.iter().copied()) {
        Some(name) => format!("Did you mean `{name}`? Use one of: {choices}"),
        None => format!("Use one of: {choices}"),
    }
}
