package weft.units;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.input.BadValueException;

class UnitsTest {
  @ParameterizedTest
  @CsvSource({
    "4KiB,4096",
    "2MB,2000000",
    "1GiB,1073741824",
    "1 gib,1073741824",
    "1.5kB,1500",
    "512,512",
    "1e6,1000000",
    "8 bytes,8"
  })
  void sizesAreBytes(String text, long bytes) {
    assertThat(Bytes.parse(text).count()).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "1G,no full unit",
    "1Gb,bits or bytes",
    "1.5,whole number",
    "-1,negative",
    "3 apples,unknown unit",
    "1e30,too large",
    "'1,000',not a number"
  })
  void aDoubtfulSizeIsRefused(String text, String cause) {
    assertThatThrownBy(() -> Bytes.parse(text))
        .isInstanceOf(BadValueException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"400Gbps", "400gbps", "400Gb/s", "400 Gbit/s", "50GB/s", "50GBps", "0.4Tbps"})
  void ratesAreReadInBitsOrBytes(String text) {
    assertThat(Bandwidth.parse(text).psPerByte()).isEqualTo(20);
  }

  @ParameterizedTest
  @CsvSource({"400gb/s,bits or bytes", "400GBPS,bits or bytes", "400,no unit", "400G,unknown unit"})
  void aDoubtfulRateIsRefused(String text, String cause) {
    assertThatThrownBy(() -> Bandwidth.parse(text)).hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "500ns,500000",
    "1us,1000000",
    "1\u00b5s,1000000",
    "2.5 ms,2500000000",
    "54d,4665600000000000000",
    "0,0"
  })
  void timesArePicoseconds(String text, long ps) {
    assertThat(Time.parse(text).ps()).isEqualTo(ps);
  }

  @Test
  void aTimeNeedsItsUnit() {
    assertThatThrownBy(() -> Time.parse("5")).hasMessageContaining("has no unit");
  }

  @Test
  void quantitiesAreShownInTheirLargestUnit() {
    assertThat(new Bytes(3 << 19)).hasToString("1.5 MiB");
    assertThat(new Bytes(0)).hasToString("0 B");
    assertThat(new Time(337_512_345)).hasToString("337.5 us");
  }
}
