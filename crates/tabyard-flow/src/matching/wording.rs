//! Whether two captions say the same. The lists of words are English; in other languages fewer changes are followed.

use std::sync::LazyLock;

use regex_lite::Regex;

const FILLERS: &str = "a an the my your our this now please here";
/// Added to a caption or taken from it, these make it another command.
const QUALIFIERS: &str = "all and as also draft later again every forever permanently another other others selected only \
    copy anyway confirm back with";
/// Added to a caption, these say nothing of what it is about.
const GENERAL_WORDS: &str = "changes change data details form information item entry address text";
/// What these are done to matters too much for it to be added or dropped unasked.
const GRAVE_VERBS: &str = "delete remove erase destroy drop discard clear reset close revoke disable deactivate terminate \
    archive ban block pay buy order purchase transfer refund send publish";
const NEGATIONS: &str = "no not don dont never without stop undo cancel";
const NEGATING_PREFIXES: [&str; 6] = ["un", "de", "dis", "re", "in", "non"];
const OPPOSITES: &str = "open:close reopen:close enable:disable add:remove show:hide on:off in:out up:down start:stop \
    play:pause accept:reject accept:decline approve:reject allow:deny yes:no more:less next:previous expand:collapse \
    import:export upload:download buy:sell public:private delete:restore archive:restore join:leave save:delete";
const SYNONYMS: [(&str, &str); 2] = [("log", "sign"), ("submit", "send")];
const MOST_ADDED_WORDS: usize = 2;

/// How two captions stand to each other. The least alike comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// One undoes what the other does.
    Opposed,
    /// They share no word, or name different numbers.
    Unrelated,
    Overlapping,
    /// One is the other with a word or two more, which may name what it is about.
    Extended,
    /// One is the other with general words added, or spelled otherwise.
    Reworded,
    /// They differ only in case, punctuation or a count in brackets.
    Same,
}

pub(super) fn likeness(one: &str, other: &str) -> Likeness {
    let (one, other) = (words_of(one), words_of(other));
    if one.concat() == other.concat() && numbers(&one).eq(numbers(&other)) {
        return Likeness::Same;
    }
    let (one, other) = (significant(one), significant(other));
    let (only_one, only_other) = (surplus(&one, &other), surplus(&other, &one));
    let is_opposed = only_one.iter().any(|word| only_other.iter().any(|own| opposes(word, own) || opposes(own, word)));
    let differing = [only_one.as_slice(), only_other.as_slice()].concat();
    if is_opposed || differing.iter().any(|word| is_among(NEGATIONS, word)) {
        return Likeness::Opposed;
    }
    if only_one.len() == one.len() || !numbers(&one).eq(numbers(&other)) {
        return Likeness::Unrelated;
    }
    // `Cancel order` and `Last name` only end as `Order` and `Name` do.
    let is_extended = one.first().zip(other.first()).is_some_and(|(first, own)| is_a_spelling_of(first, own))
        && (only_one.is_empty() || only_other.is_empty())
        && differing.len() <= MOST_ADDED_WORDS
        && !differing.iter().any(|word| is_among(QUALIFIERS, word))
        && is_in_order(&one, &other);
    match () {
        () if is_extended && differing.iter().all(|word| is_among(GENERAL_WORDS, word)) => Likeness::Reworded,
        () if is_extended && !is_among(GRAVE_VERBS, &one[0]) => Likeness::Extended,
        () => Likeness::Overlapping,
    }
}

/// The share of their words that both have, in percent.
pub(super) fn shared_words(one: &str, other: &str) -> usize {
    let (one, other) = (words_of(one), words_of(other));
    let shared = one.len() - surplus(&one, &other).len();
    (100 * shared).checked_div(shared + surplus(&one, &other).len() + surplus(&other, &one).len()).unwrap_or(100)
}

fn words_of(caption: &str) -> Vec<String> {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(\d+\+?\)").expect("it is valid"));
    let plain = COUNT.replace_all(caption, "").to_lowercase();
    let is_in_a_word = |character: char| character.is_alphanumeric() || "+#".contains(character);
    let words = Vec::from_iter(plain.split(|character| !is_in_a_word(character)).filter(|word| !word.is_empty()));
    // A caption of signs alone, such as an arrow, is those signs.
    if words.is_empty() { plain.split_whitespace().collect() } else { words }.into_iter().map(str::to_owned).collect()
}

fn significant(words: Vec<String>) -> Vec<String> {
    let usual =
        |word: String| SYNONYMS.iter().find(|(known, _)| *known == word).map_or(word, |(_, it)| (*it).to_owned());
    words.into_iter().filter(|word| !is_among(FILLERS, word)).map(usual).collect()
}

/// Whether both have numbers, and not the same.
pub(super) fn has_other_numbers(one: &str, other: &str) -> bool {
    let (one, other) = (words_of(one), words_of(other));
    numbers(&one).next().and(numbers(&other).next()).is_some() && !numbers(&one).eq(numbers(&other))
}

fn numbers(words: &[String]) -> impl Iterator<Item = &String> {
    words.iter().filter(|word| word.contains(char::is_numeric))
}

fn surplus<'a>(words: &'a [String], others: &[String]) -> Vec<&'a str> {
    words.iter().filter(|word| !others.iter().any(|other| is_a_spelling_of(word, other))).map(String::as_str).collect()
}

/// `A to B` is not `B to A`.
fn is_in_order(one: &[String], other: &[String]) -> bool {
    let (shorter, longer) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let mut rest = longer.iter();
    shorter.iter().all(|word| rest.any(|own| is_a_spelling_of(word, own)))
}

/// As `color` and `colour` are, or `setting` and `settings`.
fn is_a_spelling_of(one: &str, other: &str) -> bool {
    let is_long = one.len().min(other.len()) >= 5 && one.len() != other.len() && !one.contains(char::is_numeric);
    one == other || (is_long && one.chars().next() == other.chars().next() && strsim::levenshtein(one, other) == 1)
}

fn opposes(one: &str, other: &str) -> bool {
    NEGATING_PREFIXES.iter().any(|prefix| one.strip_prefix(prefix) == Some(other))
        || is_among(OPPOSITES, &format!("{one}:{other}"))
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;
    use super::*;

    #[test]
    fn a_little_wording_is_told_from_another_command() {
        for (expected, pairs) in [
            (Same, "E-mail:|Email *, Log in|Login, Cart (2)|Cart (3), Next ›|next, 保存|保存"),
            (
                Reworded,
                "Save|Save changes, Place order|Place your order now, Sign in|Log in, Colour|Color, Email|Email address",
            ),
            (Extended, "Edit|Edit person, Red mug|Red mug deluxe set"),
            (
                Overlapping,
                "Delete|Delete my account, Save|Save draft, Delete|Delete all, Name|Last name, Move A to B|Move B to A, New issue|New label",
            ),
            (Unrelated, "Order 12|Order 13, 1.5|15, +|−, C++|C#, Save|Send, Import|Report, 保存|删除, Save|"),
            (
                Opposed,
                "Follow|Unfollow, Close issue|Reopen issue, Sign in|Sign out, Save|Don't save, Order|Cancel order",
            ),
        ] {
            for (one, other) in pairs.split(", ").filter_map(|pair| pair.split_once('|')) {
                assert_eq!([likeness(one, other), likeness(other, one)], [expected; 2], "{one} | {other}");
            }
        }
    }
}
