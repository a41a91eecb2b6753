/* Drives a fuzz target without libFuzzer:  fuzz_NAME RUNS PATH
 *
 * Runs the file PATH, or each file in that directory, and then RUNS seeded mutations of them. The
 * input that is running is kept as fuzz_NAME.input, so it is still there after a crash. */
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"
#include "support/random.h"

enum { SECONDS_PER_INPUT = 60, MAX_CHANGES = 4, MAX_PIECE = 32 };

struct sample {
    uint8_t *data;
    size_t size;
};

static struct sample load_sample(const char *path)
{
    struct sample sample = {0};
    fuzz_require(file_load(path, 1, &sample.data, &sample.size));
    return sample;
}

static struct sample *load_seeds(const char *path)
{
    struct sample *seeds = NULL;
    scoped_texts char **names = NULL;
    if (path_is_directory(path))
        fuzz_require(directory_list(path, &names));
    else
        arrput(seeds, load_sample(path));
    for_each (name, names) {
        scoped_free char *file = path_join(path, *name);
        arrput(seeds, load_sample(file));
    }
    return seeds;
}

/* The sample has room for MAX_PIECE more bytes. */
static void mutate(struct sample *sample, const struct sample *donor, uint64_t *state)
{
    static const uint8_t edges[] = {0, 1, 2, 4, 8, 0x7f, 0x80, 0xfe, 0xff};
    if (sample->size == 0 || donor->size == 0)
        return;
    size_t at = random_below(state, sample->size), rest = sample->size - at;
    size_t from = random_below(state, donor->size), piece = 1 + random_below(state, MAX_PIECE);
    uint8_t *data = sample->data + at;
    switch (random_below(state, 12)) {
    case 0:
        sample->size = at;
        break;
    case 1:
        piece = MIN(piece, rest);
        memmove(data, data + piece, rest - piece);
        sample->size -= piece;
        break;
    case 2:
        piece = MIN(piece, donor->size - from);
        memmove(data + piece, data, rest);
        memcpy(data, donor->data + from, piece);
        sample->size += piece;
        break;
    case 3 ... 5:
        *data = edges[random_below(state, COUNT_OF(edges))];
        break;
    default:
        *data ^= (uint8_t)(1 << random_below(state, 8));
    }
}

/* The target gets an allocation of the exact size, so that ASan sees a read past its end. */
static void run(const struct sample *sample, const char *kept)
{
    unlink(kept);
    fuzz_require(file_save(kept, sample->data, sample->size));
    scoped_free uint8_t *exact = memcpy(allocate(MAX(sample->size, 1)), sample->data, sample->size);
    alarm(SECONDS_PER_INPUT);
    LLVMFuzzerTestOneInput(exact, sample->size);
    unlink(kept);
}

static void run_mutation(const struct sample *seeds, uint64_t state, const char *kept)
{
    const struct sample *seed = &seeds[random_below(&state, arrlenu(seeds))];
    scoped_free uint8_t *data = allocate(seed->size + (size_t)MAX_CHANGES * MAX_PIECE);
    struct sample sample = {memcpy(data, seed->data, seed->size), seed->size};
    for (uint64_t changes = 1 + random_below(&state, MAX_CHANGES); changes > 0; changes--)
        mutate(&sample, &seeds[random_below(&state, arrlenu(seeds))], &state);
    run(&sample, kept);
}

int main(int count, char **arguments)
{
    scoped_array struct sample *seeds = count == 3 ? load_seeds(arguments[2]) : NULL;
    if (!seeds) {
        (void)fprintf(stderr, "usage: %s RUNS FILE|DIRECTORY\n", arguments[0]);
        return 2;
    }
    scoped_free char *kept = text_format("%s.input", basename(arguments[0]));
    for_each (seed, seeds)
        run(seed, kept);
    for (uint64_t number = strtoull(arguments[1], NULL, 10); number > 0; number--)
        run_mutation(seeds, number, kept);
    for_each (seed, seeds)
        free(seed->data);
    return 0;
}
