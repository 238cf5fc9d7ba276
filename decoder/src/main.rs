fn main() -> std::process::ExitCode {
    pathprof::cli::main()
}
