#include "movie/codec.h"

#include <math.h>
#include <string.h>

#define MAX_SIDE 16384 /* x264's */
#define BASE_MEMORY (64 * MIB)

/* y4m cannot name its colours, so the frames are tagged. With -colorspace on the output instead,
 * ffmpeg 7.1 takes them for BT.601 and converts them. */
#define BT709_TAGS "setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709"

/* Each fragment stands alone, and its first frame is shown at its own start. */
#define FRAGMENTS "frag_keyframe+empty_moov+default_base_moof+negative_cts_offsets"

#define COMPRESSION(name) offsetof(struct compression, name)

const struct param compression_params[] = {
    { "codec", PARAM_CHOICE, COMPRESSION(codec), "h264",
      .choices = PARAM_CHOICES("h264", "hevc", "av1", "prores"),
      .help = "Of an mp4; a mov is always prores" },
    { "encoder", PARAM_CHOICE, COMPRESSION(encoder), "auto",
      .choices = PARAM_CHOICES("auto", "nvenc", "software"),
      .help = "Auto is the GPU's NVENC, where a trial frame shows that it works" },
    { "crf", PARAM_REAL, COMPRESSION(crf), "18", 0, 51,
      .help = "Quality of an mp4: lower is better and larger" },
    { 0 },
};

#define WORDS(...) PARAM_CHOICES(__VA_ARGS__)
#define NVENC_WORDS "-preset", "p5", "-tune", "hq", "-rc", "vbr", "-b:v", "0"
#define FOR_APPLE "-tag:v", "hvc1"

/* Zooms gain little from a thorough search for motion. So x264 gets a quick preset, with those
 * tools of `medium` that save the most bits. It then has that preset's PSNR at 17/18 of its crf. */
#define X264_PARAMS \
    "stitchable=1:mbtree=1:rc-lookahead=20:trellis=1:partitions=p8x8,i8x8:aq-strength=0.8"

/* A segment's headers must not depend on its frames or its machine, hence `stitchable` and `info`.
 */
/* clang-format off */
static const struct video_encoder encoders[] = {
    { "h264_nvenc", CODEC_H264, true, "-cq", 1, 1, 200, WORDS(NVENC_WORDS) },
    { "hevc_nvenc", CODEC_HEVC, true, "-cq", 1, 1, 200, WORDS(NVENC_WORDS, FOR_APPLE) },
    { "av1_nvenc", CODEC_AV1, true, "-cq", 1, 1, 200, WORDS(NVENC_WORDS) },
    { "libx264", CODEC_H264, false, "-crf", 17.0 / 18, 0, 400,
      WORDS("-preset", "superfast", "-x264-params", X264_PARAMS) },
    { "libx265", CODEC_HEVC, false, "-crf", 1, 0, 600,
      WORDS("-preset", "fast", "-x265-params", "info=0:log-level=error", FOR_APPLE) },
    { "libsvtav1", CODEC_AV1, false, "-crf", 63.0 / 51, 1, 1500, WORDS("-preset", "8") },
    { "libaom-av1", CODEC_AV1, false, "-crf", 63.0 / 51, 0, 800,
      WORDS("-cpu-used", "8", "-row-mt", "1", "-b:v", "0") },
    { "prores_ks", CODEC_PRORES, false, NULL, 0, 0, 400, WORDS("-profile:v", "hq") },
};
/* clang-format on */

bool compression_refuse(const struct args *args, struct error *error)
{
    for (const struct param *param = compression_params; param->name; param++)
        if (args_find(args, param->name))
            return fail(error, STATUS_INVALID, "%s is for format=mp4%s", param->name,
                        param->type == PARAM_CHOICE ? " or mov" : "");
    return true;
}

bool compression_parse(struct compression *compression, const char *format, const struct args *args,
                       uint32_t width, uint32_t height, struct error *error)
{
    *compression = (struct compression){ format };
    if (!params_parse(compression_params, args, compression, error))
        return false;
    bool is_mov = strcmp(format, "mov") == 0;
    if (is_mov && !args_find(args, "codec"))
        compression->codec = CODEC_PRORES;
    if (is_mov != (compression->codec == CODEC_PRORES))
        return fail(error, STATUS_INVALID, "codec=%s is for format=%s",
                    compression_params->choices[compression->codec], is_mov ? "mp4" : "mov");
    if (is_mov && args_find(args, "crf"))
        return fail(error, STATUS_INVALID, "crf is for format=mp4");
    if (!video_encoder_after(NULL, compression))
        return fail(error, STATUS_INVALID, "encoder=nvenc is for format=mp4");
    if (width % 2 || height % 2 || width > MAX_SIDE || height > MAX_SIDE)
        return fail(error, STATUS_INVALID,
                    "format=%s needs an even width and height of at most %d, not %u×%u; "
                    "y4m takes any size",
                    format, MAX_SIDE, width, height);
    return memory_check(video_encoder_memory(video_encoder_last(compression), width, height),
                        "ffmpeg", error) &&
           ffmpeg_check(error);
}

uint64_t video_encoder_memory(const struct video_encoder *encoder, uint32_t width, uint32_t height)
{
    return BASE_MEMORY + (uint64_t)encoder->memory_a_pixel * width * height;
}

/* NVENC has no lossless `crf`. */
const struct video_encoder *video_encoder_after(const struct video_encoder *encoder,
                                                const struct compression *compression)
{
    bool is_auto = compression->encoder == ENCODER_AUTO && compression->crf > 0;
    for (encoder = encoder ? encoder + 1 : encoders; encoder < encoders + COUNT_OF(encoders);
         encoder++)
        if (encoder->codec == compression->codec &&
            (is_auto || encoder->is_nvenc == (compression->encoder == ENCODER_NVENC)))
            return encoder;
    return NULL;
}

const struct video_encoder *video_encoder_last(const struct compression *compression)
{
    const struct video_encoder *last = video_encoder_after(NULL, compression);
    for (const struct video_encoder *next = last; next;
         next = video_encoder_after(last, compression))
        last = next;
    return last;
}

static const char *pixel_format(const struct video_encoder *encoder, enum yuv_kind kind)
{
    if (encoder->codec == CODEC_PRORES)
        return "yuv422p10le";
    return kind == YUV_420 ? "yuv420p" : encoder->is_nvenc ? "p010le" : "yuv420p10le";
}

void video_command_init(struct video_command *command, const struct video_encoder *encoder,
                        const struct compression *compression, enum yuv_kind kind)
{
    struct ffmpeg_words *words = &command->words;
    words->count = 0;
    if (kind == YUV_420_10) /* only y4m of 8 bits can say where its chroma lies */
        ffmpeg_add(words, "-chroma_sample_location", "center");
    ffmpeg_add(words, "-f", "yuv4mpegpipe", "-i", "pipe:0", "-vf", BT709_TAGS);
    ffmpeg_add(words, "-pix_fmt", pixel_format(encoder, kind), "-codec:v", encoder->name);
    ffmpeg_add_all(words, encoder->words);
    snprintf(command->quality, sizeof command->quality, "%.4g",
             fmax(compression->crf * encoder->scale, encoder->least));
    if (encoder->quality)
        ffmpeg_add(words, encoder->quality, command->quality);
    ffmpeg_add(words, "-f", compression->format, "-movflags", FRAGMENTS, "pipe:1");
}
