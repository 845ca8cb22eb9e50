package weft.engine.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import weft.event.Event;

class WindowTest {
  private static final long START_PS = 5000;
  private static final Window.Reader NO_READER = (indexes, events, from, to, windowPs) -> {};

  private final Window window = new Window(3);

  @Test
  void aDeviceGetsItsEventsByTimeThenBySenderThenInTheSendersOrder() {
    file(0, 20, 1, 5);
    file(0, 10, 9, 3);
    file(0, 10, 9, 4);
    file(0, 10, 2, 2);
    file(0, 10, Window.ENGINE, 1);
    window.open(START_PS, 100);
    window.nextDevice(NO_READER);

    assertThat(play()).containsExactly("1@5010", "2@5010", "3@5010", "4@5010", "5@5020");
  }

  @Test
  void onlyDevicesWithEventsRunAndEachGetsOnlyItsOwn() {
    file(2, 1, 0, 1);
    file(0, 7, 0, 2);
    window.open(START_PS, 100);

    assertThat(window.nextDevice(NO_READER)).isZero();
    assertThat(play()).containsExactly("2@5007");
    assertThat(window.nextDevice(NO_READER)).isEqualTo(2);
    assertThat(play()).containsExactly("1@5001");
    assertThat(window.nextDevice(NO_READER)).isNegative();
  }

  @Test
  void anEventThatADeviceSchedulesForItselfTakesItsPlaceInTime() {
    file(0, 10, 1, 1);
    file(0, 30, 1, 3);
    window.open(START_PS, 100);
    window.nextDevice(NO_READER);
    window.advance();

    window.addOwn(START_PS + 40, 0, Event.of(Event.WAKE, 0, 4));
    window.addOwn(START_PS + 20, 0, Event.of(Event.WAKE, 0, 2));

    assertThat(play()).containsExactly("2@5020", "3@5030", "4@5040");
  }

  @Test
  void aDeviceThatFailsEndsTheRunWithItsCause() {
    file(0, 10, 1, 1);
    window.open(START_PS, 100);
    window.nextDevice(NO_READER);
    RuntimeException cause = new RuntimeException();

    window.fail(cause);

    assertThatThrownBy(window::requireProcessed).hasCause(cause);
  }

  private void file(int device, long offsetPs, int sender, long token) {
    window
        .entries()
        .addAll(
            LongArrayList.of(Window.key(offsetPs, sender), Event.of(Event.WAKE, 0, token), device));
  }

  private List<String> play() {
    List<String> played = new ArrayList<>();
    while (window.advance()) {
      played.add(Event.value(window.event()) + "@" + window.nowPs());
    }
    return played;
  }
}
