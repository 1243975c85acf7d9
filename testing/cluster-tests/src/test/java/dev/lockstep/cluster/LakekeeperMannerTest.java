package dev.lockstep.cluster;

class LakekeeperMannerTest extends StrictCatalogContract {
  LakekeeperMannerTest() throws Exception {
    super(StrictManner.LAKEKEEPER);
  }
}
