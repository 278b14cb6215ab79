// Input that goes wrong, and what the stream then says and holds.
#include <cstdio>
#include <sstream>

static void report(std::istream &in) {
  int state = in.rdstate();
  in.clear();
  std::printf(" state %d, next %d\n", state, in.get());
}

template <class T> static void read(const char *text) {
  std::istringstream in(text);
  T value = 7;
  in >> value;
  std::printf("'%s' gives %g", text, double(value));
  report(in);
}

template <class Stream> static void put_back(int taken, char character) {
  Stream in("abc");
  in.ignore(taken).putback(character);
  report(in);
}

int main() {
  for (const char *text : {"- 3", "+", "x", "1e", "1e+x", "1e999", "-1e39", ".x", "1.5.2", "2-1"}) {
    read<int>(text);
    read<float>(text);
    read<double>(text);
  }
  for (int taken : {0, 2})
    for (char character : {'b', 'z'}) {
      put_back<std::istringstream>(taken, character);
      put_back<std::stringstream>(taken, character);
    }

  std::stringstream both("ab line\n12");
  std::string line;
  int number;
  std::getline(both.ignore(2) >> std::ws, line) >> number;
  both.seekp(1);
  std::printf("count %ld, state %d", long(both.gcount()), int(both.rdstate()));
  std::printf(", at %ld", long(both.tellg()));
  report(both);

  try {
    throw nullptr;
  } catch (int *pointer) {
    std::printf("caught %d\n", pointer == nullptr);
  }
}
