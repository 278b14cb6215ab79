#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

int main(void) {
  wchar_t text[16];
  wcscat(wcscpy(text, L"a \x100"), L"Z9");
  printf("%zu %d %d\n", wcslen(text), wcscmp(text, L"a \x100Z9"), wcscmp(text, L"a b") > 0);
  for (wchar_t *at = text; *at; at++)
    printf("%d %d %d\n", !iswspace(*at), !iswalpha(*at), !iswdigit(*at));
}
