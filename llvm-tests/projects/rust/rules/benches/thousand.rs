fn main() {
    (0..1000).for_each(|_| rules::classify(std::hint::black_box(1)));
}
