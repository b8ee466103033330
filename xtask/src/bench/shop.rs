//! The pages that are measured on, and the orders that reach their server.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

pub(super) const FIELDS: [(&str, &str); 5] =
    [("Recipient", "Buyer"), ("Email", "buyer"), ("Street", "Quay"), ("Town", "Basel"), ("Postcode", "4051")];

pub(super) struct Shop {
    pub(super) url: String,
    /// The query of each order.
    pub(super) orders: Receiver<String>,
}

impl Shop {
    pub(super) fn open() -> io::Result<Self> {
        let (listener, (ordered, orders)) = (TcpListener::bind("127.0.0.1:0")?, mpsc::channel());
        let url = format!("http://{}", listener.local_addr()?);
        thread::spawn(move || {
            for browser in listener.incoming().flatten() {
                let ordered = ordered.clone();
                thread::spawn(move || answer(browser, &ordered));
            }
        });
        Ok(Self { url, orders })
    }
}

const LATENCY: std::time::Duration = std::time::Duration::from_millis(200);
const COUNTER: &str = "<button onclick=count()>Count now</button> <button onclick=\"fetch('/slow').then(count)\">Count later</button>
    <p id=told></p><script>let counted = 0; const count = () => (told.textContent = `Counted to ${++counted}.`)</script>";

fn answer(mut browser: TcpStream, ordered: &Sender<String>) -> Option<()> {
    let head: Vec<_> =
        BufReader::new(&browser).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let target = head.first()?.split(' ').nth(1)?;
    let page = match target.split_once('?').unwrap_or((target, "")) {
        ("/order", query) => ordered.send(query.to_owned()).ok().map(|()| "<h1>Thank you</h1>".to_owned())?,
        ("/slow", _) => {
            std::thread::sleep(LATENCY);
            String::new()
        }
        ("/counter", "") => COUNTER.to_owned() + &form(),
        ("/counter", rows) => COUNTER.to_owned() + &stock(rows.parse().ok()?),
        ("/field", _) => {
            "<textarea autofocus style='width: 1200px; height: 600px; font-size: 70px'></textarea>".to_owned()
        }
        ("/stock", query) => stock(query.split('&').next()?.parse().ok()?),
        _ => form(),
    };
    let page = format!("<!doctype html><meta charset=utf-8><link rel=icon href=data:,><title>Shop</title>{page}");
    let head = format!("HTTP/1.0 200 OK\r\ncontent-type: text/html\r\ncontent-length: {}\r\n\r\n", page.len());
    browser.write_all((head + &page).as_bytes()).ok()
}

fn form() -> String {
    let fields = FIELDS.map(|(name, _)| format!("<p><label>{name} <input name={name}></label>")).concat();
    let links: String = (1..=30).map(|aisle| format!("<li><a href=/aisle/{aisle}>Aisle {aisle}</a>")).collect();
    format!(
        "<main><h1>Basket</h1><button onclick='amount.textContent++'>One more</button> <span id=amount>0</span>
        <form action=/order>{fields}<p><label>Post <select name=Post><option>Slow<option>Fast</select></label>
        <p><label><input type=checkbox name=Gift> Wrap it</label><p><button>Send order</button></form></main>
        <nav><ul>{links}</ul></nav>"
    )
}

fn stock(rows: usize) -> String {
    let row = |n| {
        format!(
            "<tr><td><a href=/tea/{n}>Tea {n}</a><td><div><span>Loose leaf from garden {}</span></div><td>{}.90<td><button>Take {n}</button>",
            n * 3,
            n % 89
        )
    };
    format!(
        "<h1>Stock</h1><table><tr><th>Tea<th>Kind<th>Price<th>Order{}</table>",
        (1..=rows).map(row).collect::<String>()
    )
}
