// Calls C++ functions, throws through one, and then calls each plugin that is named.
#include <dlfcn.h>
#include <unistd.h>

namespace grid
{
struct Cell {
    int operator()(int value) const
    {
        return value;
    }
};

template <typename T> T twice(T value)
{
    return value + value;
}

static void fail()
{
    throw 1;
}
} // namespace grid

int main(int count, char **arguments)
{
    grid::Cell()(grid::twice(1));
    try {
        grid::fail();
    } catch (int) {
    }
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        if (i == count - 1 && chdir("/") != 0)
            return 1;
        reinterpret_cast<void (*)()>(dlsym(plugin, "run_plugin"))();
        dlclose(plugin);
    }
}
