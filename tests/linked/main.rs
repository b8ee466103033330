//! Prints the ids that are registered. It asks for no feature that the workspace does not give to every crate,
//! so it cannot lend a backend one that it forgot to ask for.

fn main() {
    println!("{}", tabyard::Registry::linked().ids().join(" "));
}
