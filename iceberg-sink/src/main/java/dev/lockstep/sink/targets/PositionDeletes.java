package dev.lockstep.sink.targets;

import static java.util.Objects.requireNonNull;

import dev.lockstep.sink.lake.ParquetFiles;
import dev.lockstep.sink.lake.TableEdit;
import dev.lockstep.sink.parquet.FileDecoder;
import dev.lockstep.sink.parquet.FileSettings;
import dev.lockstep.sink.parquet.Row;
import dev.lockstep.sink.part.Cost;
import dev.lockstep.sink.part.FileRef;
import dev.lockstep.sink.part.Part;
import dev.lockstep.sink.part.Parts;
import dev.lockstep.sink.part.Scratch;
import dev.lockstep.sink.part.Stores;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.avro.util.Utf8;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.IntIterator;
import org.roaringbitmap.RoaringBitmap;

/** The files that say which rows of a data file are deleted: Parquet, or else deletion vectors. */
public final class PositionDeletes {
  private static final Schema SCHEMA =
      new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);

  /**
   * A delete file as it travels in a part.
   *
   * @param readable whether it is of a kind that Lockstep writes
   * @param fileScoped whether it is about one data file only
   */
  record Ref(
      String location,
      long bytes,
      boolean readable,
      boolean fileScoped,
      DeletionVectors.@Nullable Ref vector) {
    static Ref of(DeleteFile file) {
      return new Ref(
          file.location(),
          file.fileSizeInBytes(),
          isReadable(file),
          ContentFileUtil.isFileScoped(file),
          ContentFileUtil.isDV(file) ? DeletionVectors.Ref.of(file) : null);
    }
  }

  /** Writes for each of some data files one Parquet file, which has all its dead positions. */
  record WriteParquet(List<TargetFile.Ref> files, Scratch folder)
      implements Part<TargetOutput.Written> {
    @Override
    public TargetOutput.Written run(Stores stores) {
      return new TargetOutput.Written(
          files.stream().map(file -> write(stores.target(), file)).toList());
    }

    @Override
    public Class<TargetOutput.Written> resultType() {
      return TargetOutput.Written.class;
    }

    private FileRef write(FileIO io, TargetFile.Ref file) {
      OutputFile output = folder.table().newFile(io, folder.label(), "parquet");
      DataFile written = writeParquet(output, file.data().location(), file.allDead(io));
      return FileRef.toCommit(written, PartitionSpec.unpartitioned());
    }
  }

  /** The same with a deletion vector for each. */
  record WriteVectors(List<TargetFile.Ref> files, Scratch folder) implements Part<WrittenVectors> {
    @Override
    public WrittenVectors run(Stores stores) {
      return new WrittenVectors(files.stream().map(file -> write(stores.target(), file)).toList());
    }

    @Override
    public Class<WrittenVectors> resultType() {
      return WrittenVectors.class;
    }

    private DeletionVectors.Ref write(FileIO io, TargetFile.Ref file) {
      OutputFile output = folder.table().newFile(io, folder.label(), "puffin");
      return DeletionVectors.write(output, file.data().location(), file.allDead(io));
    }
  }

  record WrittenVectors(List<DeletionVectors.Ref> vectors) {}

  private PositionDeletes() {}

  /** Whether a delete file is of a kind that Lockstep writes. */
  public static boolean isReadable(DeleteFile file) {
    return ContentFileUtil.isDV(file)
        || (file.content() == FileContent.POSITION_DELETES && file.format() == FileFormat.PARQUET);
  }

  /** Writes a deletion vector out as a Parquet file, for a reader that knows no vectors. */
  public static void convertVector(FileIO io, DeleteFile file, OutputFile output) {
    DeletionVectors.Ref vector = DeletionVectors.Ref.of(file);
    writeParquet(output, vector.dataLocation(), DeletionVectors.read(io, vector));
  }

  static RoaringBitmap read(FileIO io, String dataLocation, List<Ref> deletes) {
    RoaringBitmap dead = new RoaringBitmap();
    for (Ref file : deletes) {
      if (!file.readable()) {
        throw new DivergedException("another tool deleted rows from its target");
      }
      DeletionVectors.Ref vector = file.vector();
      dead.or(
          vector == null ? readParquet(io, dataLocation, file) : DeletionVectors.read(io, vector));
    }
    return dead;
  }

  /** Writes one delete file for each data file, of the kind that the table's format takes. */
  static List<DeleteFile> write(Table table, List<TargetFile> files, Parts parts) {
    List<Function<PartitionSpec, FileMetadata.Builder>> written = new ArrayList<>();
    ToLongFunction<TargetFile> cost = file -> Cost.FILE + file.deadRows() / 2;
    if (TableUtil.formatVersion(table) >= TableEdit.FORMAT_3) {
      parts.run(
          files,
          cost,
          group -> new WriteVectors(refs(group), parts.scratch()),
          (group, result) -> result.vectors().forEach(vector -> written.add(vector::describe)));
    } else {
      parts.run(
          files,
          cost,
          group -> new WriteParquet(refs(group), parts.scratch()),
          (group, result) ->
              result.files().forEach(file -> written.add(spec -> describe(file, spec))));
    }
    List<DeleteFile> deletes = new ArrayList<>();
    for (int i = 0; i < files.size(); i++) {
      DataFile data = files.get(i).data();
      deletes.add(
          written
              .get(i)
              .apply(requireNonNull(table.specs().get(data.specId())))
              .withPartition(data.partition())
              .withReferencedDataFile(data.location())
              .build());
    }
    return deletes;
  }

  private static List<TargetFile.Ref> refs(List<TargetFile> files) {
    return files.stream().map(file -> file.ref(List.of())).toList();
  }

  private static FileMetadata.Builder describe(FileRef written, PartitionSpec spec) {
    return FileMetadata.deleteFileBuilder(spec)
        .ofPositionDeletes()
        .withFormat(FileFormat.PARQUET)
        .withPath(written.location())
        .withFileSizeInBytes(written.bytes())
        .withMetrics(written.metrics());
  }

  private static RoaringBitmap readParquet(FileIO io, String dataLocation, Ref file) {
    RoaringBitmap dead = new RoaringBitmap();
    FileDecoder.read(
        io.newInputFile(file.location(), file.bytes()),
        file.fileScoped() ? new Schema(MetadataColumns.DELETE_FILE_POS) : SCHEMA,
        0,
        Long.MAX_VALUE,
        row -> {
          if (file.fileScoped() || dataLocation.equals(row.get(0, String.class))) {
            dead.add(Math.toIntExact(row.get(row.size() - 1, Long.class)));
          }
        });
    return dead;
  }

  private static DataFile writeParquet(OutputFile output, String dataLocation, RoaringBitmap dead) {
    DataWriter<StructLike> writer =
        new FileSettings(output, SCHEMA)
            .withMetadata("delete-type", "position")
            .withMetrics(MetricsConfig.forPositionDelete())
            .open();
    Row row = Row.of(new Utf8(dataLocation), 0L);
    for (IntIterator positions = dead.getIntIterator(); positions.hasNext(); ) {
      row.set(1, (long) positions.next());
      writer.write(row);
    }
    return ParquetFiles.finish(writer);
  }
}
