//! A shop on loopback that remembers its orders.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use axum::response::{Html, Redirect};
use axum::routing::{get, post};
use axum::{Form, Router};

type Order = BTreeMap<String, String>;

const THANKS: &str = "<!doctype html><title>Thank you</title><body style='font: 16px system-ui; margin: 3rem'>\
    <h1>Order received</h1><p>Nothing will be shipped or charged.";

pub(crate) struct Shop {
    pub(crate) url: String,
    orders: Arc<Mutex<Vec<Order>>>,
}

impl Shop {
    pub(crate) async fn open() -> std::io::Result<Self> {
        let orders = Arc::<Mutex<Vec<Order>>>::default();
        let book = orders.clone();
        let take_order = async move |Form(order)| {
            book.lock().unwrap_or_else(PoisonError::into_inner).push(order);
            Redirect::to("/thanks")
        };
        let routes = Router::new()
            .route("/", get(Html(include_str!("shop.html"))))
            .route("/order", post(take_order))
            .route("/thanks", get(Html(THANKS)));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/", listener.local_addr()?);
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Self { url, orders })
    }

    pub(crate) fn orders(&self) -> Vec<Order> {
        self.orders.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
