/* Searches the first 3 MB of a file with a backtracking regular-expression engine. Prints one checksum. */
#include <stdio.h>
#include "pcre2.h"

enum { LIMIT = 3 << 20 };
static unsigned char text[LIMIT];

static const char *const patterns[] = {
    "\\b[A-Za-z_]\\w*(?=\\s*\\()",
    "(?s)/\\*.*?\\*/",
    "\\b(?:0[xX][0-9a-fA-F]+|\\d+(?:\\.\\d*)?)\\b",
    "(?i)\\b(select|insert|update|delete)\\b.*\\b(from|into|set)\\b",
    "\\b(\\w+)\\s+\\1\\b",
    "\\((?:[^()\\n]++|(?R))*\\)",
    "(?m)^#\\s*define\\s+(\\w+)(.*)$",
};

int main(int argc, char **argv) {
  FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  size_t size = fread(text, 1, LIMIT, file), sum = 0;
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)patterns[i], PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    if (!code) return 1;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
    for (size_t at = 0; (error = pcre2_match(code, text, size, at, 0, match, NULL)) > 0; sum += at)
      at = pcre2_get_ovector_pointer(match)[1];
    if (error != PCRE2_ERROR_NOMATCH) return 1;
    pcre2_match_data_free(match);
    pcre2_code_free(code);
  }
  printf("%zu\n", sum);
  return 0;
}
