/* The codecs of a compressed movie, and the encoders that ffmpeg has for each. */
#pragma once

#include "movie/ffmpeg.h"
#include "movie/y4m.h"

enum codec { CODEC_H264, CODEC_HEVC, CODEC_AV1, CODEC_PRORES };

/* What the request says of the file. */
struct compression {
    const char *format; /* "mp4" or "mov" */
    enum codec codec;
    enum { ENCODER_AUTO, ENCODER_NVENC, ENCODER_SOFTWARE } encoder;
    double crf;
};

extern const struct param compression_params[];

/* Refuses those parameters, for a file that is not compressed. */
bool compression_refuse(const struct args *, struct error *);

/* Also checks that ffmpeg is there, and that it can hold frames of this size. */
bool compression_parse(struct compression *, const char *format, const struct args *,
                       uint32_t width, uint32_t height, struct error *);

struct video_encoder {
    const char *name; /* ffmpeg's */
    enum codec codec;
    bool is_nvenc;
    const char *quality; /* the option that takes `crf`, or NULL */
    double scale, least; /* of its values */
    uint32_t memory_a_pixel;
    const char *const *words;
};

/* Those that suit the request, from the best: pass NULL for the first. NULL after the last. */
const struct video_encoder *video_encoder_after(const struct video_encoder *,
                                                const struct compression *);

const struct video_encoder *video_encoder_last(const struct compression *);

/* An estimate of what its ffmpeg takes on 16 cores, mostly for the frames that it looks ahead to.
 */
uint64_t video_encoder_memory(const struct video_encoder *, uint32_t width, uint32_t height);

/* A command that reads y4m and writes fragments. */
struct video_command {
    struct ffmpeg_words words;
    char quality[24];
};

void video_command_init(struct video_command *, const struct video_encoder *,
                        const struct compression *, enum yuv_kind);
