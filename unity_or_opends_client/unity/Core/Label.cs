namespace Salbridge.Core
{
    /// <summary>Cityscapes' label ids, with bicycle lane and parking slot added.</summary>
    public enum Label
    {
        Unlabeled, EgoVehicle, RectificationBorder, OutOfRoi, Static, Dynamic, Ground, Road, Sidewalk, Parking,
        RailTrack, Building, Wall, Fence, GuardRail, Bridge, Tunnel, Pole, PoleGroup, TrafficLight, TrafficSign,
        Vegetation, Terrain, Sky, Person, Rider, Car, Truck, Bus, Caravan, Trailer, Train, Motorcycle, Bicycle,
        BicycleLane, ParkingSlot,
    }

    public static class Labels
    {
        public static bool Moves(this Label label) =>
            label is Label.EgoVehicle or Label.Dynamic or (>= Label.Person and <= Label.Bicycle);

        /// <summary>Whether an object of this class is a thing of the world state.</summary>
        public static bool IsThing(this Label label) => label.Moves() || label == Label.TrafficLight;

        public static bool HasInstances(this Label label) => label.IsThing() || label == Label.TrafficSign;
    }
}
