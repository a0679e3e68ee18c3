#include "stream_writer.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "slice_writer.hpp"

namespace kernelcraft::video {
namespace {

enum UnitType { kInterSlice = 1, kKeySlice = 5, kSequenceParameters = 7, kPictureParameters = 8 };

constexpr int kImportance = 3;  // every picture is a reference
constexpr int kFrameNumberBits = 8;

// The lowest level, from 3 on, whose decoders handle this size and rate (table A-1). The bit rate
// is not controlled, so it may be higher than that level promises.
int level_for(const VideoFormat& format) {
  struct Level {
    int number;
    int macroblocks;
    double macroblocks_a_second;
  };
  constexpr Level kLevels[] = {{30, 1620, 40500},    {31, 3600, 108000},   {32, 5120, 216000},
                               {41, 8192, 245760},   {42, 8704, 522240},   {50, 22080, 589824},
                               {51, 36864, 983040},  {52, 36864, 2073600}, {60, 139264, 4177920},
                               {61, 139264, 8355840}};
  const int columns = coded_size(format.width) / kMacroblockSide;
  const int rows = coded_size(format.height) / kMacroblockSide;
  const int longest = std::max(columns, rows);
  const double rate =
      1.0 * columns * rows * format.frame_rate.numerator / format.frame_rate.denominator;
  for (const Level& level : kLevels) {
    if (columns * rows <= level.macroblocks && longest * longest <= 8 * level.macroblocks &&
        rate <= level.macroblocks_a_second) {
      return level.number;
    }
  }
  return 62;
}

// How to show the pictures (clause E.1.1).
void write_usability(BitWriter& out, const VideoFormat& format) {
  const bool has_aspect = format.pixel_aspect.numerator > 0;
  out.flag(has_aspect);
  if (has_aspect) {
    out.bits(255, 8);  // any ratio
    out.bits(format.pixel_aspect.numerator, 16);
    out.bits(format.pixel_aspect.denominator, 16);
  }
  out.flag(false);  // overscan_info_present_flag
  out.flag(true);   // video_signal_type_present_flag
  out.bits(5, 3);   // video_format: unspecified
  out.flag(format.full_range);
  out.flag(false);  // colour_description_present_flag
  out.flag(false);  // chroma_loc_info_present_flag
  out.flag(true);   // timing_info_present_flag, with two ticks to a frame
  out.bits(format.frame_rate.denominator, 32);
  out.bits(2U * format.frame_rate.numerator, 32);
  out.flag(true);        // fixed_frame_rate_flag
  out.bits(0, 3);        // no buffer models, and no pic_struct
  out.flag(true);        // bitstream_restriction_flag
  out.flag(true);        // vectors may point over the edge
  out.unsigned_code(0);  // no limit on the bytes of a picture
  out.unsigned_code(0);  // or the bits of a macroblock
  out.unsigned_code(9);  // log2_max_mv_length_horizontal
  out.unsigned_code(9);  // log2_max_mv_length_vertical
  out.unsigned_code(0);  // max_num_reorder_frames, so that a decoder shows each picture at once
  out.unsigned_code(1);  // max_dec_frame_buffering
}

Bytes sequence_parameters(const VideoFormat& format) {
  BitWriter out(kImportance, kSequenceParameters);
  out.bits(66, 8);    // profile_idc: Baseline
  out.bits(0xC0, 8);  // and within the Main profile too, which makes it Constrained Baseline
  out.bits(level_for(format), 8);
  out.unsigned_code(0);  // seq_parameter_set_id
  out.unsigned_code(kFrameNumberBits - 4);
  out.unsigned_code(2);  // pic_order_cnt_type: pictures are shown in the order in which they come
  out.unsigned_code(1);  // max_num_ref_frames
  out.flag(false);       // gaps_in_frame_num_value_allowed_flag
  out.unsigned_code(coded_size(format.width) / kMacroblockSide - 1);
  out.unsigned_code(coded_size(format.height) / kMacroblockSide - 1);
  out.flag(true);  // frame_mbs_only_flag
  out.flag(true);  // direct_8x8_inference_flag

  const int right = coded_size(format.width) - format.width;
  const int bottom = coded_size(format.height) - format.height;
  out.flag(right + bottom > 0);
  if (right + bottom > 0) {
    for (const int cut : {0, right, 0, bottom}) out.unsigned_code(cut / 2);
  }
  out.flag(true);  // vui_parameters_present_flag
  write_usability(out, format);
  return std::move(out).finish();
}

Bytes picture_parameters(int qp) {
  BitWriter out(kImportance, kPictureParameters);
  out.unsigned_code(0);  // pic_parameter_set_id
  out.unsigned_code(0);  // seq_parameter_set_id
  out.flag(false);       // entropy_coding_mode_flag: CAVLC
  out.flag(false);       // bottom_field_pic_order_in_frame_present_flag
  out.unsigned_code(0);  // one slice group
  out.unsigned_code(0);  // one reference picture in list 0
  out.unsigned_code(0);  // and in list 1
  out.bits(0, 3);        // no weighted prediction
  out.signed_code(qp - 26);
  out.signed_code(0);  // pic_init_qs_minus26
  out.signed_code(0);  // chroma_qp_index_offset
  out.flag(true);      // deblocking_filter_control_present_flag
  out.flag(false);     // constrained_intra_pred_flag
  out.flag(false);     // redundant_pic_cnt_present_flag
  return std::move(out).finish();
}

void append(Bytes& stream, const Bytes& unit) {
  stream.insert(stream.end(), unit.begin(), unit.end());
}

}  // namespace

Bytes StreamWriter::slice(const CodedPicture& picture, int number) const {
  const bool is_key = picture.is_key();
  const int columns = coded_size(format_.width) / kMacroblockSide;
  const std::size_t first = number * kSliceRows * columns;
  const std::size_t count =
      std::min<std::size_t>(kSliceRows * columns, picture.levels.size() - first);

  BitWriter out(kImportance, is_key ? kKeySlice : kInterSlice);
  out.unsigned_code(first);
  out.unsigned_code(is_key ? 7 : 5);  // slice_type: I or P, like all of this picture
  out.unsigned_code(0);               // pic_parameter_set_id
  out.bits(since_key_picture_ % (1 << kFrameNumberBits), kFrameNumberBits);
  if (is_key) {
    out.unsigned_code(key_pictures_ % 2);  // idr_pic_id: it must differ from the one before
    out.bits(0, 2);                        // earlier pictures are shown, and this one is short-term
  } else {
    out.bits(0, 3);  // the reference is the picture before, and this one replaces it
  }
  out.signed_code(0);    // slice_qp_delta
  out.unsigned_code(1);  // no deblocking filter

  write_slice_data(out,
                   {is_key ? picture.vectors : picture.vectors.subspan(first, count),
                    picture.levels.subspan(first, count)},
                   columns);
  return std::move(out).finish();
}

Bytes StreamWriter::write(const CodedPicture& picture) {
  Bytes stream;
  if (picture.is_key()) {
    append(stream, sequence_parameters(format_));
    append(stream, picture_parameters(qp_));
    ++key_pictures_;
    since_key_picture_ = 0;
  }
  std::vector<Bytes> slices(slices_in(coded_size(format_.height)));
  parallel_for(slices.size(),
               [&](std::size_t i) { slices[i] = slice(picture, static_cast<int>(i)); });
  for (const Bytes& unit : slices) append(stream, unit);
  ++since_key_picture_;
  return stream;
}

}  // namespace kernelcraft::video
