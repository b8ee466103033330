//! A card's last month, as people write it and as forms want it.

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Expiry {
    pub(crate) year: u16,
    pub(crate) month: u8,
}

impl Expiry {
    /// Takes `3/29`, `03/2029`, `2029-03`, `0329` and `202903`.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let (month, year) = match text.split_once(['/', '-', '.']).map(|(first, second)| (first.trim(), second.trim()))
        {
            Some((year, month)) if year.len() == 4 => (month, year),
            Some(month_and_year) => month_and_year,
            None if text.len() == 4 => text.split_at_checked(2)?,
            None => text.split_at_checked(4).map(|(year, month)| (month, year))?,
        };
        let (month, year) = (month.parse().ok()?, year.parse::<u16>().ok()?);
        let year = if year < 100 { 2000 + year } else { year };
        ((1..=12).contains(&month) && (2000..2100).contains(&year)).then_some(Self { year, month })
    }

    /// The ways in which a list may name the month, the most common first.
    pub(crate) fn month_names(self) -> Vec<String> {
        let name = MONTHS[usize::from(self.month) - 1];
        vec![format!("{:02}", self.month), self.month.to_string(), name.to_owned(), name[..3].to_owned()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_usual_spelling_is_the_same_month() {
        for text in ["3/29", "03 / 2029", "2029-03", "0329", "202903", "03.29"] {
            assert_eq!(Expiry::read(text), Some(Expiry { year: 2029, month: 3 }), "{text}");
        }
        for text in ["", "29/03", "0/29", "March", "é29", "03/229"] {
            assert_eq!(Expiry::read(text), None, "{text}");
        }
    }
}
