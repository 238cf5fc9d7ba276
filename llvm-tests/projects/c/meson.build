project('app', 'c', 'cpp', default_options: ['werror=true'])

assert(meson.get_compiler('c').run('int main(void) { return 0; }').returncode() == 0)

classify = shared_library('classify', 'lib/classify.c')
executable('app', 'main.cc', link_with: classify)
