CFLAGS = -O2 -Wall -Werror -MMD
CXXFLAGS = $(CFLAGS)

app: main.o lib/classify.o
	$(CXX) $(LDFLAGS) $^ -o $@
