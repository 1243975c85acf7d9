package dev.lockstep.sink.parquet;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopCodecs;
import org.apache.parquet.io.ParquetDecodingException;
import org.jspecify.annotations.Nullable;

/**
 * Calls zstd once for each page. Parquet sets up a stream for each, which for most takes longer
 * than the work.
 */
final class Codecs implements CompressionCodecFactory {
  private @Nullable CompressionCodecFactory others;

  static BytesInputCompressor zstd(int level) {
    return new ZstdPages(level);
  }

  /** The bytes in an array, which is theirs if they lie in one. */
  static ByteBuffer inArray(BytesInput bytes) throws IOException {
    return bytes.size() == 0
        ? ByteBuffer.allocate(0)
        : bytes.toInputStream().slice(Math.toIntExact(bytes.size()));
  }

  @Override
  public BytesInputCompressor getCompressor(CompressionCodecName codec) {
    return others().getCompressor(codec);
  }

  @Override
  public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
    return codec == CompressionCodecName.ZSTD ? new ZstdPages(0) : others().getDecompressor(codec);
  }

  @Override
  public void release() {
    if (others != null) {
      others.release();
    }
  }

  private CompressionCodecFactory others() {
    if (others == null) {
      others = HadoopCodecs.newFactory(new PlainParquetConfiguration(), 0);
    }
    return others;
  }

  private record ZstdPages(int level) implements BytesInputCompressor, BytesInputDecompressor {
    @Override
    public BytesInput compress(BytesInput page) throws IOException {
      ByteBuffer in = inArray(page);
      byte[] out = new byte[Math.toIntExact(Zstd.compressBound(in.remaining()))];
      long length =
          Zstd.compressByteArray(
              out,
              0,
              out.length,
              in.array(),
              in.arrayOffset() + in.position(),
              in.remaining(),
              level);
      return BytesInput.from(out, 0, (int) length);
    }

    @Override
    public BytesInput decompress(BytesInput page, int length) throws IOException {
      ByteBuffer in = inArray(page);
      byte[] out = new byte[length];
      try {
        if (Zstd.decompressByteArray(
                out, 0, length, in.array(), in.arrayOffset() + in.position(), in.remaining())
            != length) {
          throw new ParquetDecodingException("a page is shorter than its header says");
        }
      } catch (ZstdException e) {
        throw new ParquetDecodingException("a page cannot be decompressed", e);
      }
      return BytesInput.from(out);
    }

    @Override
    public void decompress(ByteBuffer page, int compressedLength, ByteBuffer out, int length)
        throws IOException {
      out.put(
          inArray(
              decompress(BytesInput.from(page.slice(page.position(), compressedLength)), length)));
    }

    @Override
    public CompressionCodecName getCodecName() {
      return CompressionCodecName.ZSTD;
    }

    @Override
    public void release() {}
  }
}
