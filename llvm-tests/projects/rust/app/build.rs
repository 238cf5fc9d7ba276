fn main() {
    println!("cargo::rustc-check-cfg=cfg(from_config, from_environment)");
    // If build scripts were instrumented, this would spoil the counts.
    rules::classify(0);
}
