// The driver's settings, and the text of its replies.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace tilewright {
namespace {

int replyDescriptor;
char *settings;  // NAME=VALUE strings, one after another. An empty one ends them.

void Send(const char *text, size_t size)
{
    while (size > 0) {
        const ssize_t sent = write(replyDescriptor, text, size);
        if (sent < 0 && errno != EINTR) {
            _exit(1);
        }
        if (sent > 0) {
            text += sent;
            size -= sent;
        }
    }
}

char *ReadFile(const char *path, size_t &size)
{
    FILE *file = std::fopen(path, "rb");
    std::fseek(file, 0, SEEK_END);
    size = std::ftell(file);
    std::rewind(file);
    char *text = static_cast<char *>(std::calloc(size + 2, 1));
    size = std::fread(text, 1, size, file);
    std::fclose(file);
    return text;
}

void ReadSettings(const char *path)
{
    size_t size = 0;
    settings = ReadFile(path, size);
    for (size_t i = 0; i < size; ++i) {
        settings[i] = settings[i] == '\n' ? '\0' : settings[i];
    }
}

void Append(std::string &text, const char *format, ...)
{
    char part[512];
    va_list values;
    va_start(values, format);
    std::vsnprintf(part, sizeof part, format, values);
    va_end(values);
    text += part;
}

// Lists and objects are written with a comma after each item. This removes the last one.
void Close(std::string &json, const char *ending)
{
    if (json.back() == ',') {
        json.pop_back();
    }
    json += ending;
}

void AppendString(std::string &json, const char *text)
{
    json += '"';
    for (; *text; ++text) {
        const unsigned char letter = *text;
        if (letter < ' ' || letter == '"' || letter == '\\') {
            Append(json, "\\u%04x", letter);
        } else {
            json += *text;
        }
    }
    json += '"';
}

}  // namespace

const char *ChipText(const char *name)
{
    const size_t length = std::strlen(name);
    for (const char *line = settings; *line; line += std::strlen(line) + 1) {
        if (std::strncmp(line, name, length) == 0 && line[length] == '=') {
            return line + length + 1;
        }
    }
    return "";
}

uint64_t ChipNumber(const char *name) { return std::strtoull(ChipText(name), nullptr, 10); }

}  // namespace tilewright
