//! Prints the ids that are registered. It depends on nothing but tabyard, so no other crate can lend
//! a backend a feature that it forgot to ask for.

fn main() {
    println!("{}", tabyard::Registry::linked().ids().join(" "));
}
