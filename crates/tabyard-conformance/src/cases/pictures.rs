//! Screenshots, PDFs and the viewport.

use imagesize::ImageType;
use tabyard_core::action::{ImageFormat, PrintPdf, Resize, Screenshot};
use tabyard_core::outcome::{Image, Size};

use crate::trial::{Checked, Trial, demand, same};

cases! {
    screenshot_shows_the_viewport_or_the_whole_page: [Screenshot];
    screenshot_shows_no_secret: [Screenshot, Press];
    screenshot_takes_one_element_as_a_jpeg: [Screenshot] with ScreenshotOptions;
    pdf_is_printed_with_the_style_for_print: [PrintPdf];
    resize_changes_what_the_page_measures: [Resize];
}

/// The picture's size in CSS pixels, once its bytes are seen to be what it says of them.
fn measure(image: &Image, kind: ImageType) -> Checked<Size> {
    same("the encoding", imagesize::image_type(&image.bytes).ok(), Some(kind))?;
    let size = imagesize::blob_size(&image.bytes).ok().map(|size| Size::new(size.width as u32, size.height as u32));
    same("the encoded size", size, Some(image.size))?;
    let in_css = |pixels: u32| (f64::from(pixels) / image.pixel_ratio).round() as u32;
    Ok(Size::new(in_css(image.size.width), in_css(image.size.height)))
}

async fn screenshot_shows_the_viewport_or_the_whole_page(trial: &Trial<'_>) -> Checked {
    let picture_of = async |colour: &str| {
        let size = "<script>tell(innerWidth + ' by ' + innerHeight)</script>";
        trial.open(&format!("<body style='margin: 0; height: 3000px; background: {colour}'>{size}")).await?;
        Checked::Ok(trial.browser.screenshot().await?)
    };
    let (red, blue) = (picture_of("red").await?, picture_of("blue").await?);
    demand!(red.bytes != blue.bytes, "a red page and a blue one gave the same picture");
    same("the size", measure(&blue, ImageType::Png)?, blue.viewport)?;
    trial.told(&format!("{} by {}", blue.viewport.width, blue.viewport.height)).await?;
    let whole = trial.run(Screenshot::new().full_page(true)).await?.value;
    same("the whole page's height", measure(&whole, ImageType::Png)?.height, 3000)
}

/// Pictures that differ only in secrets must be the same, and the page must be as it was afterwards.
async fn screenshot_shows_no_secret(trial: &Trial<'_>) -> Checked {
    let picture_of = async |secret: &str, plain: &str| {
        let fields =
            format!("<input name='password' value='{secret}'><input autocomplete='cc-number' value='{secret}'>");
        // No script may run beside a secret, so the page itself tells how the field looks.
        let filter =
            "<script>onkeydown = () => tell(getComputedStyle(document.querySelector('input')).filter)</script>";
        trial.open(&format!("{fields}<input value='{plain}'><iframe srcdoc=\"{fields}\"></iframe>{filter}")).await?;
        let picture = trial.browser.screenshot().await?.bytes;
        trial.browser.press("a").await?;
        trial.told("none").await.map(|()| picture)
    };
    let first = picture_of("1111", "a").await?;
    demand!(picture_of("2020 2020", "a").await? == first, "a picture changes with what sensitive fields hold");
    demand!(picture_of("1111", "b").await? != first, "a picture does not show what an ordinary field holds");
    Ok(())
}

async fn screenshot_takes_one_element_as_a_jpeg(trial: &Trial<'_>) -> Checked {
    trial.open("<p style='width: 120px; height: 80px; margin: 2000px 0; background: red'>").await?;
    let image = trial.run(Screenshot::new().selector(Some("p".parse()?)).format(ImageFormat::Jpeg)).await?.value;
    same("the size", measure(&image, ImageType::Jpeg)?, Size::new(120, 80))?;
    let smaller = trial.run(Screenshot::new().selector(Some("p".parse()?)).max_side(60)).await?.value;
    measure(&smaller, ImageType::Png)?;
    same("the size once scaled down", smaller.size, Size::new(60, 40))
}

async fn pdf_is_printed_with_the_style_for_print(trial: &Trial<'_>) -> Checked {
    // Pages cannot be counted without unpacking the file, but each adds to its size.
    let size_with = async |style: &str| {
        trial.open(&format!("<style>@media print {{ p {{ {style} }} }}</style>{}", "<p>Line".repeat(10))).await?;
        let file = trial.run(PrintPdf::new()).await?.value;
        demand!(file.bytes.starts_with(b"%PDF-"), "its {} bytes are no PDF", file.bytes.len());
        Checked::Ok(file.bytes.len())
    };
    let (one_page, ten_pages) = (size_with("").await?, size_with("break-before: page").await?);
    demand!(ten_pages > one_page + 1000, "ten pages have {ten_pages} bytes, and one has {one_page}");
    Ok(())
}

async fn resize_changes_what_the_page_measures(trial: &Trial<'_>) -> Checked {
    trial.open("<script>when(() => innerWidth === 900 && innerHeight === 650, 'resized')</script>").await?;
    trial.run(Resize::new(Size::new(900, 650))).await?;
    trial.told("resized").await
}
