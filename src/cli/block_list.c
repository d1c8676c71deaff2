/* The list is parsed as it arrives, so a wrong file is refused at its first word, whatever its
 * size. */
#include "block_list.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "complain.h"
#include "decimal.h"

enum {
    MAX_ENTRIES = 1 << 28,
    MAX_WORD = 40,
    CHUNK = 16384,
    FIRST_CAPACITY = 1024
};

/* A refusal's text: the word, with four characters for each unprintable byte, and "...". */
enum {
    MAX_SHOWN = (4 * MAX_WORD) + 4
};

typedef struct {
    block_list *list;
    const data_file *file;
    const char *name;
    uint64_t capacity;
    uint64_t line;
    uint64_t open_braces;
    uint64_t outer_brace_line;
    size_t word_length;
    char word[MAX_WORD];
    bool in_comment;
    bool after_return;
} list_parser;

/* Escapes what is not ASCII, which may be invisible or a command to the terminal. */
static const char *show_word(const list_parser *parser, char shown[MAX_SHOWN])
{
    size_t used = 0;
    for (size_t i = 0; i < parser->word_length; i++) {
        unsigned char byte = (unsigned char)parser->word[i];
        bool printable = byte >= ' ' && byte <= '~';
        used +=
            (size_t)snprintf(shown + used, MAX_SHOWN - used, printable ? "%c" : "\\x%02x", byte);
    }
    (void)snprintf(shown + used, MAX_SHOWN - used, "%s",
                   parser->word_length == MAX_WORD ? "..." : "");
    return shown;
}

static bool refuse_word(const list_parser *parser)
{
    const char *advice = "";
    int first = (unsigned char)parser->word[0];
    if (memchr(parser->word, '\0', parser->word_length) != NULL) {
        advice = " (the list must be text: ASCII, UTF-8, or UTF-16 with a byte-order mark)";
    } else if (parser->list->count == 0 && (first == '?' || isalpha(first))) {
        advice = " (a heading needs a # before it; psql -At prints none)";
    }
    char shown[MAX_SHOWN];
    return complain("%s: line %" PRIu64 ": '%s' is not a block number%s", parser->name,
                    parser->line, show_word(parser, shown), advice);
}

static bool append(list_parser *parser, wr_block block)
{
    block_list *list = parser->list;
    if (list->count == MAX_ENTRIES) {
        return complain("%s: line %" PRIu64 ": a list may have at most %d blocks", parser->name,
                        parser->line, MAX_ENTRIES);
    }
    if (list->count == parser->capacity) {
        parser->capacity = list->count == 0 ? FIRST_CAPACITY : 2 * list->count;
        wr_block *grown = reallocarray(list->blocks, parser->capacity, sizeof *grown);
        if (grown == NULL) {
            return complain_errno(errno, "%s: line %" PRIu64, parser->name, parser->line);
        }
        list->blocks = grown;
    }
    list->blocks[list->count++] = block;
    return true;
}

static bool end_word(list_parser *parser)
{
    if (parser->word_length == 0) {
        return true;
    }
    wr_block block = 0;
    if (parser->word_length == MAX_WORD ||
        !parse_decimal(parser->word, parser->word_length, &block)) {
        return refuse_word(parser);
    }
    const data_file *file = parser->file;
    if (block >= file->blocks) {
        char shown[MAX_SHOWN];
        return complain("%s: line %" PRIu64 ": block %s is past the end of %s, which has %" PRIu64
                        " block%s of %u bytes, counted from 0",
                        parser->name, parser->line, show_word(parser, shown), file->path,
                        file->blocks, file->blocks == 1 ? "" : "s", file->block_size);
    }
    parser->word_length = 0;
    return append(parser, block);
}

static bool drop_suffix(list_parser *parser, const char *suffix)
{
    size_t length = strlen(suffix);
    if (parser->word_length < length ||
        memcmp(parser->word + parser->word_length - length, suffix, length) != 0) {
        return false;
    }
    parser->word_length -= length;
    return true;
}

static bool extend_word(list_parser *parser, char byte)
{
    parser->word[parser->word_length++] = byte;
    /* A byte-order mark (mid-way, where files were joined) and a no-break space are white space. */
    bool blank = drop_suffix(parser, "\xEF\xBB\xBF") || drop_suffix(parser, "\xC2\xA0");
    return blank || parser->word_length == MAX_WORD ? end_word(parser) : true;
}

static bool take_brace(list_parser *parser, char brace)
{
    if (brace == '{') {
        if (parser->open_braces++ == 0) {
            parser->outer_brace_line = parser->line;
        }
        return true;
    }
    if (parser->open_braces == 0) {
        return complain("%s: line %" PRIu64 ": '}' has no '{' before it", parser->name,
                        parser->line);
    }
    parser->open_braces--;
    return true;
}

static bool take_byte(list_parser *parser, char byte)
{
    bool second_half_of_crlf = parser->after_return && byte == '\n';
    parser->after_return = byte == '\r';
    if (byte == '\n' || byte == '\r') {
        bool ok = end_word(parser);
        parser->line += second_half_of_crlf ? 0 : 1;
        parser->in_comment = false;
        return ok;
    }
    /* No text has a NUL, so not even a comment hides one. */
    if (parser->in_comment && byte != '\0') {
        return true;
    }
    switch (byte) {
    case '#':
        parser->in_comment = true;
        return end_word(parser);
    case '{':
    case '}':
        return end_word(parser) && take_brace(parser, byte);
    case ',':
    case ' ':
    case '\t':
    case '\v':
    case '\f':
        return end_word(parser);
    default:
        return extend_word(parser, byte);
    }
}

static bool take_text(list_parser *parser, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (!take_byte(parser, text[i])) {
            return false;
        }
    }
    return true;
}

static size_t read_more(FILE *input, char *into, size_t room)
{
    return feof(input) || ferror(input) ? 0 : fread(into, 1, room, input);
}

/* Windows PowerShell's ">" and Notepad's "Unicode" write UTF-16. `chunk` holds its first bytes. */
static bool take_utf16(list_parser *parser, FILE *input, char chunk[CHUNK], size_t length)
{
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1) {
        return complain_errno(errno, "%s: cannot decode UTF-16", parser->name);
    }
    bool ok = true;
    while (ok && length > 0) {
        char text[2 * CHUNK];
        char *from = chunk;
        char *to = text;
        size_t room = sizeof text;
        (void)iconv(decoder, &from, &length, &to, &room);
        ok = take_text(parser, text, sizeof text - room);
        if (ok && from == chunk) {
            ok = complain("%s: line %" PRIu64 ": the text is not valid UTF-16", parser->name,
                          parser->line);
        }
        memmove(chunk, from, length);
        length += read_more(input, chunk + length, CHUNK - length);
    }
    (void)iconv_close(decoder);
    return ok;
}

static bool take_input(list_parser *parser, FILE *input)
{
    char chunk[CHUNK];
    size_t length = read_more(input, chunk, sizeof chunk);
    if (length >= 2 && (memcmp(chunk, "\xFF\xFE", 2) == 0 || memcmp(chunk, "\xFE\xFF", 2) == 0)) {
        return take_utf16(parser, input, chunk, length);
    }
    for (; length > 0; length = read_more(input, chunk, sizeof chunk)) {
        if (!take_text(parser, chunk, length)) {
            return false;
        }
    }
    return true;
}

static bool parse(list_parser *parser, FILE *input)
{
    if (!take_input(parser, input)) {
        return false;
    }
    if (ferror(input) || fstat(fileno(input), &parser->list->identity) != 0) {
        return complain_errno(errno, "cannot read the block list %s", parser->name);
    }
    if (!end_word(parser)) {
        return false;
    }
    return parser->open_braces == 0 || complain("%s: line %" PRIu64 ": '{' is never closed",
                                                parser->name, parser->outer_brace_line);
}

bool block_list_load(block_list *list, const char *path, const data_file *file)
{
    *list = (block_list){.count = path == NULL ? file->blocks : 0};
    if (path == NULL) {
        return true;
    }
    bool piped = strcmp(path, "-") == 0;
    FILE *input = piped ? stdin : fopen(path, "rbe");
    if (input == NULL) {
        return complain_errno(errno, "cannot open the block list %s", path);
    }
    list_parser parser = {
        .list = list, .file = file, .name = piped ? "standard input" : path, .line = 1};
    bool ok = parse(&parser, input);
    if (!piped) {
        (void)fclose(input);
    }
    if (!ok) {
        block_list_free(list);
    }
    return ok;
}

void block_list_free(block_list *list)
{
    free(list->blocks);
    *list = (block_list){0};
}
