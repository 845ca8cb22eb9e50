package weft.event;

import static org.assertj.core.api.Assertions.assertThat;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChunkPoolTest {
  @Test
  void noTwoFieldsShareABitAndAllCrossToAnotherShard() throws IllegalAccessException {
    List<ChunkField> fields = new ArrayList<>();
    for (java.lang.reflect.Field constant : ChunkField.class.getFields()) {
      fields.add((ChunkField) constant.get(null));
    }
    ChunkPool here = new ChunkPool();
    ChunkPool there = new ChunkPool();

    for (ChunkField full : fields) {
      int chunk = here.create();
      here.set(chunk, full, full.mask());
      LongArrayList batch = new LongArrayList();
      here.moveOut(chunk, batch);
      int moved = there.moveIn(batch.toLongArray(), 0);

      assertThat(fields).filteredOn(field -> there.has(moved, field)).containsExactly(full);
      assertThat(there.get(moved, full)).isEqualTo(full.mask());
    }
  }

  @Test
  void aFreedChunkIsReusedEmpty() {
    ChunkPool pool = new ChunkPool();
    int chunk = pool.create();
    pool.set(chunk, ChunkField.TAG, 7);
    pool.free(chunk);

    assertThat(pool.create()).isEqualTo(chunk);
    assertThat(pool.get(chunk, ChunkField.TAG)).isZero();
  }
}
