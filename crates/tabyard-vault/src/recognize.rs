//! What a field asks for: by its `autocomplete`, else by its type and words.

use std::sync::LazyLock;

use regex_lite::Regex;
use tabyard_core::action::Field;

use crate::{Kind, Part};

const AUTOCOMPLETE: [(&str, Part); 21] = [
    ("username", Part::Username),
    ("current-password new-password", Part::Password),
    ("one-time-code", Part::Code),
    ("cc-number", Part::Number),
    ("cc-exp", Part::Expiry),
    ("cc-exp-month", Part::ExpiryMonth),
    ("cc-exp-year", Part::ExpiryYear),
    ("cc-csc", Part::SecurityCode),
    ("name cc-name", Part::Name),
    ("given-name cc-given-name", Part::GivenName),
    ("family-name cc-family-name", Part::FamilyName),
    ("organization", Part::Organization),
    ("street-address", Part::Street),
    ("address-line1", Part::Street),
    ("address-line2", Part::Street2),
    ("address-level2", Part::City),
    ("address-level1", Part::Region),
    ("postal-code", Part::PostalCode),
    ("country country-name", Part::Country),
    ("email", Part::Email),
    ("tel tel-national", Part::Phone),
];

/// The first that matches decides. `None` is for a field that wants something else, however like ours it sounds.
type Rules = LazyLock<Vec<(Regex, Option<Part>)>>;

/// A field with any of these words is not ours, whatever else it says.
static UNRELATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\bsearch|\bq\b|newsletter|subscri(be|ption)\b|coupon|promo|discount|voucher|\bgift|captcha|referr")
});
/// A bare "code" is not enough for a masked field, since many sites call a password that.
const ONE_TIME: &str = r"\b(t?otp|mfa|2 ?fa)|one time|two (factor|step)|authenticator|verification code";

static LOGIN: Rules = LazyLock::new(|| {
    rules(&[
        (r"recovery|backup|scratch|\bzip|post(al)? ?code|(country|area) code", None),
        (ONE_TIME, Some(Part::Code)),
        (r"pass ?w(or)?d|passwort|kennwort|mot de passe|contraseña", Some(Part::Password)),
        (r"user|e ?mail|identifi|benutzer|usuario", Some(Part::Username)),
        (r"code\b|código|\btoken\b", Some(Part::Code)),
        (r"log ?in|sign ?in|account|\bphone|mobile", Some(Part::Username)),
    ])
});
static CARD: Rules = LazyLock::new(|| {
    rules(&[
        (
            r"\b(cv[vcn]|ccv|csc|cid)\b|(security|card) code|security (number|value)|verification|prüfn|cryptogramme",
            Some(Part::SecurityCode),
        ),
        (r"nickname|loyalty|member", None),
        (r"holder|name on|\bname\b.*card|(card|cc) ?(owner|name)|inhaber|titula", Some(Part::Name)),
        (r"birth|\bdob\b|deliver|issue|start|\btype\b|brand|\bzip|postal", None),
        (r"\bmm ?(yy|jj|aa)|month (and )?year", Some(Part::Expiry)),
        (r"month|monat|\bmm\b", Some(Part::ExpiryMonth)),
        (r"year|jahr|\byy(yy)?\b", Some(Part::ExpiryYear)),
        (r"\bexp|valid (thru|until)|gültig|ablauf", Some(Part::Expiry)),
        (r"card|\bcc ?(num|no\b)|\bpan\b|karte|carte|tarjeta", Some(Part::Number)),
    ])
});
static ADDRESS: Rules = LazyLock::new(|| {
    rules(&[
        (r"card|loyalty|holder|user ?name|middle|country code|note|comment|instruction", None),
        (r"e ?mail", Some(Part::Email)),
        (r"phone|mobile|\btel\b|telefon", Some(Part::Phone)),
        (r"(address|line|street|addr) 2", Some(Part::Street2)),
        (r"\bstreet\b|postal address", Some(Part::Street)),
        (r"\bzip|post(al)? ?code|postal|\bplz\b|postleitzahl", Some(Part::PostalCode)),
        (r"country|\bland\b|\bpays\b|país", Some(Part::Country)),
        (r"\bstate\b|province|region|county", Some(Part::Region)),
        (r"\bcity|\btown|suburb|\bort\b|stadt|ville|ciudad", Some(Part::City)),
        (r"company|organi[sz]ation|firma", Some(Part::Organization)),
        (r"apartment|\bapt\b|suite|\bflat\b", Some(Part::Street2)),
        (r"(first|given|fore|vor) ?name|\bfname|prénom", Some(Part::GivenName)),
        (r"(last|family|sur|nach) ?name|\blname", Some(Part::FamilyName)),
        (r"\b(full ?)?name\b|recipient", Some(Part::Name)),
        (r"street|address|\baddr|stra(ß|ss)e|adresse|dirección", Some(Part::Street)),
    ])
});

fn rules(own: &[(&str, Option<Part>)]) -> Vec<(Regex, Option<Part>)> {
    own.iter().map(|(text, part)| (pattern(text), *part)).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are valid")
}

/// What a field says of itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FieldPurpose {
    Asks(Part),
    Unrelated,
    Unknown,
}

pub(crate) fn purpose(field: &Field, kind: Kind) -> FieldPurpose {
    static ONE_TIME_CODE: LazyLock<Regex> = LazyLock::new(|| pattern(ONE_TIME));

    // What a person reads counts before what the code calls it.
    let texts = [&field.label, &field.placeholder, &field.name].map(|text| words(text));
    let (worded, is_masked) = (worded(field, &texts, kind), field.kind == "password");
    let declared = AUTOCOMPLETE.iter().find(|(tokens, _)| tokens.split(' ').any(|token| declares(field, token)));
    // Sites mark all kinds of fields as a new password, to keep browsers from filling or saving them.
    let is_mislabelled = declares(field, "new-password") && worded.is_some() && !(is_masked && kind == Kind::Login);
    let part = match (kind, declared.map(|(_, part)| *part).filter(|_| !is_mislabelled), worded) {
        _ if field.kind == "search" => None,
        (Kind::Login, Some(Part::Code), _) => Some(Part::Code),
        (Kind::Login, None, Some(Some(Part::Code))) if texts.iter().any(|text| ONE_TIME_CODE.is_match(text)) => {
            Some(Part::Code)
        }
        (Kind::Login, None | Some(Part::Password), _) if is_masked => Some(Part::Password),
        (Kind::Login, Some(Part::Email | Part::Phone), worded) => {
            worded.map_or(Some(Part::Username), |part| part.and(Some(Part::Username)))
        }
        (_, Some(part), _) | (_, None, Some(Some(part))) => Some(part),
        (_, None, Some(None)) => None,
        (Kind::Login, ..) if field.kind == "email" => Some(Part::Username),
        (Kind::Address, ..) if field.kind == "email" => Some(Part::Email),
        _ => return FieldPurpose::Unknown,
    };
    part.map_or(FieldPurpose::Unrelated, FieldPurpose::Asks)
}

/// What the first rule that matches says, if any does.
fn worded(field: &Field, texts: &[String], kind: Kind) -> Option<Option<Part>> {
    if texts.iter().any(|text| UNRELATED.is_match(text)) {
        return Some(None);
    }
    let rules = match kind {
        Kind::Login => &LOGIN,
        Kind::Card => &CARD,
        Kind::Address => &ADDRESS,
    };
    let mut readings = texts.iter().filter_map(|text| Some(rules.iter().find(|(rule, _)| rule.is_match(text))?.1));
    let first = readings.next()?;
    // The two halves of a date often share one label.
    let is_half =
        first == Some(Part::Expiry) && (field.kind == "select" || field.max_length.is_some_and(|most| most <= 4));
    let half = readings.find(|part| is_half && matches!(part, Some(Part::ExpiryMonth | Part::ExpiryYear)));
    half.or(Some(first))
}

pub(crate) fn declares(field: &Field, token: &str) -> bool {
    field.autocomplete.split(' ').any(|given| given.eq_ignore_ascii_case(token))
}

/// `billing[postalCode2]` as `billing postal code 2`.
pub(crate) fn words(text: &str) -> String {
    let (mut words, mut last) = (String::new(), ' ');
    for next in text.chars().map(|c| if c.is_alphanumeric() { c } else { ' ' }) {
        if (last.is_lowercase() && next.is_uppercase()) || (last.is_alphabetic() && next.is_numeric()) {
            words.push(' ');
        }
        if (last, next) != (' ', ' ') {
            words.extend(next.to_lowercase());
        }
        last = next;
    }
    words
}

#[cfg(test)]
mod tests {
    use tabyard_core::Ref;

    use super::*;

    #[test]
    fn fields_are_known_by_their_words() {
        use Kind::*;
        for (item, kind, name, label, part) in [
            (Login, "text", "user_name", "Username or Email Address", Some(Part::Username)),
            (Login, "email", "", "Join our newsletter", None),
            (Login, "text", "passcode", "Passcode", Some(Part::Code)),
            (Login, "password", "login_otp", "", Some(Part::Code)),
            (Login, "password", "user[pw]", "Passcode", Some(Part::Password)),
            (Login, "text", "code", "Recovery code", None),
            (Login, "email", "newsletter_email", "Your email", None),
            (Login, "password", "secret", "Code secret", Some(Part::Password)),
            (Login, "text", "", "Email or loyalty number", Some(Part::Username)),
            (Login, "text", "subscriberLogin", "Researcher ID", Some(Part::Username)),
            (Card, "text", "", "Name as it appears on card", Some(Part::Name)),
            (Card, "text", "", "Card nickname", None),
            (Card, "text", "", "Card security number", Some(Part::SecurityCode)),
            (Card, "text", "giftCardNumber", "Card number", None),
            (Card, "text", "", "Expiration date (month/year)", Some(Part::Expiry)),
            (Card, "select", "exp_year", "Expiration date", Some(Part::ExpiryYear)),
            (Address, "text", "", "Street name", Some(Part::Street)),
            (Address, "text", "", "Postal address", Some(Part::Street)),
            (Address, "text", "", "Street address line 2", Some(Part::Street2)),
            (Card, "tel", "payment[cardNumber]", "", Some(Part::Number)),
            (Card, "text", "card_number", "Gift card", None),
            (Card, "password", "cardCvc", "", Some(Part::SecurityCode)),
            (Card, "text", "", "Expiry (MM / YY)", Some(Part::Expiry)),
            (Card, "select", "card_exp_month", "", Some(Part::ExpiryMonth)),
            (Card, "text", "card", "Name on card", Some(Part::Name)),
            (Address, "text", "address[city]", "", Some(Part::City)),
            (Address, "text", "address2", "", Some(Part::Street2)),
            (Address, "text", "address", "Email address", Some(Part::Email)),
            (Address, "text", "shipping_address_first_name", "", Some(Part::GivenName)),
        ] {
            let field = Field::new(Ref::new(1), kind.into()).name(name.into()).label(label.into());
            assert_eq!(
                purpose(&field, item),
                part.map_or(FieldPurpose::Unrelated, FieldPurpose::Asks),
                "{name} {label}"
            );
        }
        let field = Field::new(Ref::new(1), "text".into()).autocomplete("new-password".into());
        assert_eq!(purpose(&field.clone().name("username".into()), Login), FieldPurpose::Asks(Part::Username));
        let street = field.label("Address".into()).placeholder("Your name for it, or a suite".into());
        assert_eq!(purpose(&street, Address), FieldPurpose::Asks(Part::Street));
    }
}
