//! The CSV files that Chrome, Bitwarden and 1Password export.

use csv::{ReaderBuilder, StringRecord};
use tabyard_core::{Error, Result};

use crate::item::origins_among;
use crate::{Item, Kind, Part};

/// A spreadsheet may have saved it with any of these.
const DELIMITERS: [u8; 3] = *b",;\t";
/// A title or `sep=;` may come first.
const MOST_ROWS_ABOVE_THE_HEADER: usize = 10;
const LABEL: &[&str] = &["name", "title"];
const ADDRESS: &[&str] = &["url", "loginuri", "website", "urls"];
const USERNAME: &[&str] = &["username", "loginusername"];
const PASSWORD: &[&str] = &["password", "loginpassword"];
const CODE: &[&str] = &["otpauth", "logintotp", "totp", "onetimepassword"];

/// What a file holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// Its logins.
    pub items: Vec<Item>,
    /// What is left out, by line and without any value.
    pub omissions: Vec<String>,
}

/// The names of the columns, in lower case and with letters only.
struct Header(Vec<String>);

/// Reads the logins of an exported file. A row whose columns do not line up is an error, since its password could
/// be misread.
pub fn read_export(text: &str) -> Result<Export> {
    let (header, rows) = DELIMITERS.into_iter().find_map(|delimiter| table(text, delimiter)).ok_or_else(|| {
        let hint = "Give a CSV file as Chrome, Bitwarden or 1Password exports it";
        Error::invalid("The file has no header that names an address, a username and a password", hint)
    })?;
    let (mut export, mut line, mut counted) = (Export::default(), 1, 0);
    for row in rows.filter(|row| row.iter().any(|cell| !cell.trim().is_empty())) {
        // The reader's own count of lines stops before the blank ones above a row.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches(['\r', '\n']).len();
        line += text[counted..start].replace("\r\n", "\n").matches(['\r', '\n']).count();
        counted = start;
        if row.iter().skip(header.0.len()).any(|cell| !cell.trim().is_empty()) {
            let hint = "Put quotes around a value that holds the delimiter, or export the file again";
            return Err(Error::invalid(format!("Line {line} has more columns than the header"), hint));
        }
        let mut omit = |why: &str| export.omissions.push(format!("Line {line}: {why}"));
        match header.login(&row) {
            Ok(login) => {
                let with_code = login.clone().with(Part::Code, header.cell(&row, CODE));
                let usable = with_code
                    .validate()
                    .inspect_err(|_| omit("imported without its key for one-time codes, which cannot be read."));
                export.items.push(if usable.is_ok() { with_code } else { login });
            }
            Err(why) => omit(&format!("not imported. {why}")),
        }
    }
    Ok(export)
}

fn table(text: &str, delimiter: u8) -> Option<(Header, impl Iterator<Item = StringRecord>)> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut rows = reader.into_records().flatten();
    let header = rows.by_ref().take(MOST_ROWS_ABOVE_THE_HEADER).find_map(|row| Header::read(&row))?;
    Some((header, rows))
}

impl Header {
    fn read(row: &StringRecord) -> Option<Self> {
        let header =
            Self(row.iter().map(|name| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "")).collect());
        [ADDRESS, USERNAME, PASSWORD].iter().all(|names| header.column(names).is_some()).then_some(header)
    }

    fn column(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.0.iter().position(|known| known == name))
    }

    fn cell<'a>(&self, row: &'a StringRecord, names: &[&str]) -> &'a str {
        self.column(names).and_then(|at| row.get(at)).unwrap_or_default()
    }

    fn login(&self, row: &StringRecord) -> std::result::Result<Item, String> {
        let cell = |names| self.cell(row, names);
        let is_set = |names| !["", "0", "false"].contains(&cell(names).trim().to_lowercase().as_str());
        let item = Item::new(Kind::Login, cell(LABEL), origins_among(addresses_in(cell(ADDRESS))));
        let item = item.with(Part::Username, cell(USERNAME)).with(Part::Password, cell(PASSWORD));
        match () {
            () if is_set(&["archived", "archiveddate"]) => Err("It is archived.".to_owned()),
            () if is_set(&["reprompt"]) => Err("It asks for the master password each time.".to_owned()),
            () if cell(PASSWORD).is_empty() => Err("It has no password.".to_owned()),
            () if item.summary.origins.is_empty() => Err("It has no http or https address.".to_owned()),
            () => item.validate().map(|()| item).map_err(|error| format!("{} {}", error.message(), error.hint())),
        }
    }
}

/// Bitwarden joins addresses with commas, which one address's path or query may hold too.
fn addresses_in(cell: &str) -> impl Iterator<Item = &str> {
    let mut is_past_a_host = false;
    cell.split([',', '\n']).filter(move |piece| {
        let is_address = !is_past_a_host || piece.contains("://");
        if is_address {
            let rest = piece.split_once("://").map_or(*piece, |(_, rest)| rest);
            is_past_a_host = rest.trim().trim_end_matches('/').contains(['/', '?', '#']);
        }
        is_address
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSWORD_CELL: &str = r#"" a,b;""c""#;

    fn check(text: &str, origins: &str, code: Option<&str>, omissions: &[&str]) {
        let export = read_export(text).unwrap();
        let [item] = &export.items[..] else { panic!("{export:?}") };
        assert_eq!(item.summary.to_string(), format!("handle= login \"Shöp\" {origins}"));
        let values =
            [Part::Username, Part::Password, Part::Code].map(|part| item.get(part).map(|value| value.expose()));
        assert_eq!(values, [Some("ada"), Some(" a,b;\"c"), code]);
        assert_eq!(export.omissions, omissions);
    }

    #[test]
    fn chromes_file_reads_the_same_however_it_was_saved() {
        for text in [
            format!("name,url,username,password,note\nShöp,https://a.test/in,ada,{PASSWORD_CELL},\n"),
            format!("\u{feff}\"Name\";URL;User name;PASSWORD\r\n\r\n;;;\r\nShöp;a.test;ada ;{PASSWORD_CELL};;\r\n"),
            format!("sep=\t\nMy passwords\npassword\turl\tname\tusername\tnote\n{PASSWORD_CELL}\ta.test\tShöp\tada"),
        ] {
            check(&text, "https://a.test", None, &[]);
        }
    }

    #[test]
    fn what_is_left_out_is_named_by_its_line() {
        let bitwarden = format!(
            "folder,favorite,type,name,notes,fields,reprompt,login_uri,login_username,login_password,login_totp\r\n\
            ,,note,Wifi,\"two\r\nlines\",,0,,,,\r\n\r\n\
            ,,login,App,,,0,androidapp://a.test,ada,pw,\r\n\
            ,1,login,Shöp,,,0,\"https://a.test/?b=c,d.test,http://e.test\",ada,{PASSWORD_CELL},GEZDGNBVGY3TQOJQ\r\n"
        );
        let omissions =
            ["Line 2: not imported. It has no password.", "Line 5: not imported. It has no http or https address."];
        check(&bitwarden, "https://a.test http://e.test", Some("GEZDGNBVGY3TQOJQ"), &omissions);
        let onepassword = format!(
            "Title,Url,Username,Password,OTPAuth,Favorite,Archived,Tags,Notes\n\
            Old,a.test,ada,pw,,false,true,,\nShöp,a.test,ada,{PASSWORD_CELL},123456,false,false,,\n"
        );
        let omissions = [
            "Line 2: not imported. It is archived.",
            "Line 3: imported without its key for one-time codes, which cannot be read.",
        ];
        check(&onepassword, "https://a.test", None, &omissions);
    }

    #[test]
    fn what_bitwarden_has_archived_or_guards_is_left_out() {
        let file = format!(
            "name,reprompt,archivedDate,login_uri,login_username,login_password\n\
            Old,0,2026-03-01T10:00:00.000Z,a.test,ada,pw\nBank,1,,a.test,ada,pw\nShöp,0,,a.test,ada,{PASSWORD_CELL}\n"
        );
        let omissions = [
            "Line 2: not imported. It is archived.",
            "Line 3: not imported. It asks for the master password each time.",
        ];
        check(&file, "https://a.test", None, &omissions);
    }

    #[test]
    fn a_comma_parts_addresses_but_not_a_path() {
        let found: Vec<_> = addresses_in("androidapp://x,a.test/,b.test/@1.2,3.4,https://c.test").collect();
        assert_eq!(found, ["androidapp://x", "a.test/", "b.test/@1.2", "https://c.test"]);
    }

    #[test]
    fn a_file_that_could_be_misread_is_refused() {
        let error = |text| read_export(text).unwrap_err().to_string();
        assert!(error("url,username,password\na.test,ada,hunter,2").contains("Line 2 has more columns"));
        assert!(error("a.test,ada,hunter2").contains("no header") && error("").contains("no header"));
    }
}
