//! Pages whose named elements hide every member of a form, of the document and of the window.

use tabyard_core::action::{
    Aim, File, FindFields, ReadContent, Screenshot, Scroll, ScrollMotion, SelectOption, TakeSnapshot, Upload,
};
use tabyard_core::outcome::Point;

use crate::trial::{Checked, Trial, contains, demand, same};

cases! {
    named_elements_hide_nothing_from_reading: [TakeSnapshot, ReadContent, Evaluate];
    named_elements_hide_nothing_from_input: [TakeSnapshot, Click, Type, SelectOption, Upload];
    named_elements_hide_nothing_from_scrolling: [Scroll] with Layout;
    named_elements_hide_no_sensitive_field: [Screenshot, FindFields];
}

const FIELDS: &str = "<p>Words</p><label>Guests <input name='guests'></label>
    <select name='room' aria-label='Room'><option>Single<option>Double</select>
    <input type='file' onchange='tell(this.files[0].name)'><div style='height: 400px'></div><button>Book</button>";

const HIDE_MEMBERS: &str = "<script>{
    const namesIn = (type) => (type ? [...Object.getOwnPropertyNames(type), ...namesIn(Object.getPrototypeOf(type))] : []);
    const tags = (start, ...objects) =>
      [...new Set(objects.map(Object.getPrototypeOf).flatMap(namesIn))].map((name) => `<${start} name='${name}'>`).join('');
    const [form] = document.forms;
    form.insertAdjacentHTML('beforeend', tags('input type=hidden disabled', form) + tags('img hidden', document, window));
}</script>";

async fn open_form(trial: &Trial<'_>, fields: &str) -> Checked {
    let form = format!("<form id='f' class='a' action='/booked' style='overflow: auto; height: 200px'>{fields}</form>");
    trial.open(&format!("<title>Hotel</title><ul><li>Before{form}After</ul>{HIDE_MEMBERS}")).await.map(drop)
}

async fn named_elements_hide_nothing_from_reading(trial: &Trial<'_>) -> Checked {
    open_form(trial, FIELDS).await?;
    let words = ["Before", "Words", "Guests", "Book", "After"];
    contains(&trial.outline().await?, &words)?;
    let content = trial.run(ReadContent::new().html(true)).await?.value;
    contains(&content.markdown.unwrap_or_default(), &words)?;
    contains(&content.html.unwrap_or_default(), &["<form id=\"f\" class=\"a\" action=\"/booked\">", "<p>Words</p>"])?;
    let part = trial.run(TakeSnapshot::new().selector(Some("#f".parse()?))).await?.value;
    contains(&part.to_string(), &["Hotel", "button \"Book\""])?;
    same("the form as a script's value", trial.browser.evaluate("f").await?, "<form#f>")
}

async fn named_elements_hide_nothing_from_input(trial: &Trial<'_>) -> Checked {
    open_form(trial, FIELDS).await?;
    trial.browser.fill(&trial.ref_of("Guests").await?, "2").await?;
    trial.run(SelectOption::new("select".parse()?, vec!["Double".to_owned()])).await?;
    trial.run(Upload::new("[type=file]".parse()?, vec![File::new("a.txt".to_owned(), vec![1].into())])).await?;
    trial.told("a.txt").await?;
    trial.browser.click("text=Book").await?;
    trial.told("GET /booked?guests=2&room=Double").await
}

async fn named_elements_hide_nothing_from_scrolling(trial: &Trial<'_>) -> Checked {
    open_form(trial, FIELDS).await?;
    let down = Point::new(0.0, 100.0);
    let scrolled = trial.run(Scroll::new(ScrollMotion::By(down)).aim(Some(Aim::Element("#f".parse()?)))).await?.value;
    same("the distance", scrolled.moved, down)
}

async fn named_elements_hide_no_sensitive_field(trial: &Trial<'_>) -> Checked {
    let picture_of = async |secret: &str| {
        open_form(trial, &format!("<label>Card number <input value='{secret}'></label>")).await?;
        Checked::Ok(trial.run(Screenshot::new()).await?.value.bytes)
    };
    demand!(picture_of("1111").await? == picture_of("2020 2020").await?, "a picture shows a sensitive field's value");
    let fields = trial.run(FindFields::new()).await?.value.fields;
    same("the labels", fields.iter().map(|field| field.label.as_str()).collect::<Vec<_>>(), ["Card number"])
}
