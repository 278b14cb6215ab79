#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <sstream>
using namespace std;

struct Point {
  int x, y;
};
static ostream &operator<<(ostream &out, Point p) { return out << '(' << p.x << ", " << p.y << ')'; }
static void state(const ios &s) { cout << " [" << s.good() << s.eof() << s.fail() << "]\n"; }

int main() {
  ios::sync_with_stdio(false), cin.tie(nullptr);
  cout << "text " << string("more") << -5 << 7u << ' ' << -1L << short(-3) << 1ull << true << endl;
  cout << boolalpha << false << hex << ' ' << -1 << showbase << uppercase << ' ' << 255L << oct
       << ' ' << 8 << dec << nouppercase << showpos << ' ' << 3 << noshowpos << flush;
  cout << setw(6) << 42 << left << setfill('*') << setw(4) << 'c' << internal << setw(5) << -7
       << right << setw(3) << "toolong" << (void *)0 << '\n';
  cout << 0.1 << ' ' << 1e20f << ' ' << 2.5L << fixed << setprecision(2) << ' ' << 3.14159
       << scientific << ' ' << 1234.5 << defaultfloat << setprecision(6) << '\n';
  cout.put('p').write("write\n", 6), cerr << "to stderr " << Point{1, 2} << endl;

  ostringstream out;
  out << Point{3, 4} << " is long enough to leave the string's own storage";
  cout << out.str() << out.tellp() << '\n';
  out.str("abcdef"), out << "XY", cout << out.str() << '\n';
  auto *old = cout.rdbuf(out.rdbuf());
  cout << "caught", cout.rdbuf(old), cout << out.str() << '\n';

  stringstream both;
  int i, big;
  double d;
  string word;
  char c;
  both << "12 -3.5e1 word x 99999999999", both >> i >> d >> word >> c, state(both);
  both >> big, cout << i << d << word << c << big, state(both);
  both.clear(), both.seekg(3), cout << char(both.peek()) << char(both.get()) << both.tellg();
  both >> ws >> i >> i, cout << i, state(both);
  unique_ptr<istream> fields(new istringstream("a,b,,c"));
  while (getline(*fields, word, ','))
    cout << '<' << word << '>', state(*fields);

  for (cin >> i, cin.ignore(9, '\n'); getline(cin, word);)
    cout << i++ << ": " << word << '\n';
  state(cin);

  ofstream("notes") << "first line\n" << 2 << '\n';
  ofstream(string("notes"), ios::app) << "third";
  ifstream in("notes"), missing("missing");
  char line[20];
  in.getline(line, sizeof line), cout << line << in.gcount() << in.is_open() << in.rdbuf();
  in.close(), state(in), state(missing);
}
