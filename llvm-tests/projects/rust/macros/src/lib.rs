use proc_macro::TokenStream;

#[proc_macro]
pub fn hundred(_: TokenStream) -> TokenStream {
    "100".parse().unwrap()
}
