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

const UNRELATED: &str = r"search|\bq\b|newsletter|subscri|coupon|promo|discount|voucher|gift|loyalty|captcha|referr";

static LOGIN: Rules = LazyLock::new(|| {
    rules(&[
        (r"recovery|backup|scratch|\bzip|post(al)? ?code|(country|area) code", None),
        (r"\b(t?otp|mfa|2 ?fa)|one time|two (factor|step)|authenticator", Some(Part::Code)),
        (r"pass ?w(or)?d|passwort|kennwort|mot de passe|contraseña", Some(Part::Password)),
        (r"user|e ?mail|identifi|benutzer|usuario", Some(Part::Username)),
        (r"code\b|código|\btoken\b", Some(Part::Code)),
        (r"log ?in|sign ?in|account|\bphone|mobile", Some(Part::Username)),
    ])
});
static CARD: Rules = LazyLock::new(|| {
    rules(&[
        (r"\b(cv[vcn]|ccv|csc|cid)\b|(security|card) code|verification|prüfn|cryptogramme", Some(Part::SecurityCode)),
        (r"holder|name on|(card|cc) ?(owner|name)|inhaber|titula", Some(Part::Name)),
        (r"birth|\bdob\b|deliver|issue|start|\btype\b|brand|\bzip|postal", None),
        (r"\bmm ?(yy|jj|aa)", Some(Part::Expiry)),
        (r"month|monat|\bmm\b", Some(Part::ExpiryMonth)),
        (r"year|jahr|\byy(yy)?\b", Some(Part::ExpiryYear)),
        (r"\bexp|valid (thru|until)|gültig|ablauf", Some(Part::Expiry)),
        (r"card|\bcc ?(num|no\b)|\bpan\b|karte|carte|tarjeta", Some(Part::Number)),
    ])
});
static ADDRESS: Rules = LazyLock::new(|| {
    rules(&[
        (r"card|holder|user ?name|middle|country code|note|comment|instruction", None),
        (r"e ?mail", Some(Part::Email)),
        (r"phone|mobile|\btel\b|telefon", Some(Part::Phone)),
        (r"\bzip|post(al)? ?code|postal|\bplz\b|postleitzahl", Some(Part::PostalCode)),
        (r"country|\bland\b|\bpays\b|país", Some(Part::Country)),
        (r"\bstate\b|province|region|county", Some(Part::Region)),
        (r"\bcity|\btown|suburb|\bort\b|stadt|ville|ciudad", Some(Part::City)),
        (r"company|organi[sz]ation|firma", Some(Part::Organization)),
        (r"(address|line|street|addr) 2|apartment|\bapt\b|suite|\bflat\b", Some(Part::Street2)),
        (r"(first|given|fore|vor) ?name|\bfname|prénom", Some(Part::GivenName)),
        (r"(last|family|sur|nach) ?name|\blname", Some(Part::FamilyName)),
        (r"\b(full ?)?name\b|recipient", Some(Part::Name)),
        (r"street|address|\baddr|stra(ß|ss)e|adresse|dirección", Some(Part::Street)),
    ])
});

fn rules(own: &[(&str, Option<Part>)]) -> Vec<(Regex, Option<Part>)> {
    let compile = |(pattern, part): &(&str, _)| (Regex::new(pattern).expect("the patterns are valid"), *part);
    [(UNRELATED, None)].iter().chain(own).map(compile).collect()
}

/// What a field says of itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Asks(Part),
    Unrelated,
    Unknown,
}

pub(crate) fn purpose(field: &Field, kind: Kind) -> Purpose {
    let declared = AUTOCOMPLETE.iter().find(|(tokens, _)| tokens.split(' ').any(|token| declares(field, token)));
    let (rules, is_masked) = (
        match kind {
            Kind::Login => &LOGIN,
            Kind::Card => &CARD,
            Kind::Address => &ADDRESS,
        },
        field.kind == "password",
    );
    // What a person reads counts before what the code calls it.
    let worded = [format!("{} {}", field.label, field.placeholder), field.name.clone()].into_iter().find_map(|text| {
        let words = words(&text);
        rules.iter().find(|(pattern, _)| pattern.is_match(&words)).map(|(_, part)| *part)
    });
    let part = match (kind, declared.map(|(_, part)| *part), worded) {
        _ if field.kind == "search" => None,
        (Kind::Login, Some(Part::Code), _) => Some(Part::Code),
        (Kind::Login, None, Some(Some(Part::Code))) if is_masked && !words(&field.label).contains("pass") => {
            Some(Part::Code)
        }
        (Kind::Login, None | Some(Part::Password), _) if is_masked => Some(Part::Password),
        (Kind::Login, Some(Part::Email | Part::Phone), worded) => {
            worded.map_or(Some(Part::Username), |part| part.and(Some(Part::Username)))
        }
        // Sites mark a masked security code as a new password, to keep browsers from saving it.
        (Kind::Card, Some(Part::Password), Some(part)) => part,
        (_, Some(part), _) | (_, None, Some(Some(part))) => Some(part),
        (_, None, Some(None)) => None,
        (Kind::Login, ..) if field.kind == "email" => Some(Part::Username),
        (Kind::Address, ..) if field.kind == "email" => Some(Part::Email),
        _ => return Purpose::Unknown,
    };
    part.map_or(Purpose::Unrelated, Purpose::Asks)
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
            assert_eq!(purpose(&field, item), part.map_or(Purpose::Unrelated, Purpose::Asks), "{name} {label}");
        }
    }
}
