/* TagLib's C interface opens only files. */
#include "stages/extract/formats/media/tags.h"

#include <taglib/fileref.h>
#include <taglib/id3v2tag.h>
#include <taglib/mpegfile.h>
#include <taglib/synchronizedlyricsframe.h>
#include <taglib/tfile.h>
#include <taglib/tiostream.h>
#include <taglib/tpropertymap.h>

#include <algorithm>

namespace
{

#if TAGLIB_MAJOR_VERSION >= 2
using Start = TagLib::offset_t;
#else
using Start = unsigned long;
#endif
using Offset = decltype(std::declval<TagLib::IOStream>().tell());

class SourceStream : public TagLib::IOStream
{
  public:
    explicit SourceStream(DsSource *bytes) : source(bytes)
    {
    }

    TagLib::FileName name() const override
    {
        return "";
    }

    TagLib::ByteVector readBlock(size_t size) override
    {
        const size_t largest = 64 << 20;
        TagLib::ByteVector block(static_cast<unsigned>(std::min({size, largest, size_t{source->size}})), 0);
        block.resize(ds_source_read(source, block.data(), block.size(), offset));
        offset += block.size();
        return block;
    }

    void seek(Offset distance, Position origin) override
    {
        Offset base = origin == Current ? offset : origin == End ? length() : 0;
        offset = base + std::clamp(distance, -base, length() - base);
    }

    Offset tell() const override
    {
        return offset;
    }

    Offset length() override
    {
        return static_cast<Offset>(source->size);
    }

    bool readOnly() const override
    {
        return true;
    }

    bool isOpen() const override
    {
        return true;
    }

    void writeBlock(const TagLib::ByteVector &) override
    {
    }

    void insert(const TagLib::ByteVector &, Start, size_t) override
    {
    }

    void removeBlock(Start, size_t) override
    {
    }

    void truncate(Offset) override
    {
    }

  private:
    DsSource *source;
    Offset offset = 0;
};

/* These are no property. Each piece is a syllable, a word or a line, and brings its own spaces. */
void read_timed_lyrics(TagLib::File *file, DsTagFunc found, gpointer data)
{
    auto *mpeg = dynamic_cast<TagLib::MPEG::File *>(file);
    if (!mpeg || !mpeg->hasID3v2Tag())
        return;
    for (auto *frame : mpeg->ID3v2Tag()->frameList("SYLT")) {
        const auto *lyrics = dynamic_cast<TagLib::ID3v2::SynchronizedLyricsFrame *>(frame);
        if (!lyrics)
            continue;
        TagLib::String joined;
        TagLib::StringList pieces;
        bool has_breaks = false;
        for (const auto &piece : lyrics->synchedText()) {
            has_breaks |= piece.text.stripWhiteSpace() != piece.text;
            joined += piece.text;
            pieces.append(piece.text);
        }
        found("LYRICS", (has_breaks ? joined : pieces.toString("\n")).toCString(true), data);
    }
}

} // namespace

void ds_tags_read(DsSource *source, DsTagFunc found, gpointer data)
{
    SourceStream stream(source);
    TagLib::FileRef file(&stream);
    if (file.isNull())
        return;
    for (const auto &[key, values] : file.file()->properties()) {
        for (const auto &value : values)
            found(key.toCString(true), value.toCString(true), data);
    }
    read_timed_lyrics(file.file(), found, data);
    if (file.audioProperties() && file.audioProperties()->lengthInSeconds())
        found("DURATION", std::to_string(file.audioProperties()->lengthInSeconds()).c_str(), data);
}
